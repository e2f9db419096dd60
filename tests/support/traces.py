"""Looks for a text in files as a forensic examiner would, behind compression too."""

import zstandard
from tantivy import Index

from mnemolog.projections.fulltext.schema import WORDS


def traces(folder, text):
    """The files that hold the text, in any letter case."""
    needle, found = text.lower().encode(), []
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        content = path.read_bytes()
        if any(needle in each.lower() for each in (content, *_frames(content))):
            found.append(path.relative_to(folder).as_posix())
        elif path.name == "meta.json":  # a term dictionary shares prefixes, which hides its words
            searcher = Index.open(str(path.parent)).searcher()
            found += [path.parent.name] * bool(searcher.doc_freq(WORDS, text.lower()))
    return found


def _frames(content):
    start = content.find(zstandard.FRAME_HEADER)
    while start >= 0:
        try:
            yield zstandard.ZstdDecompressor().decompressobj().decompress(content[start:])
        except zstandard.ZstdError:
            yield b""
        start = content.find(zstandard.FRAME_HEADER, start + 1)
