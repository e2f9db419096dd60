"""This module gives each of Claude Code's summaries to its conversation, as a title."""

from pathlib import PurePath

from msgspec import structs

from ...ledger.events import ERASED, Id, TranscriptDescribed
from ...ledger.secrets import Masker
from ...projections.transcripts import Transcript
from .format_1_revisions import Archive
from .readers.protocol import Summary
from .recording import key_of


def retitle(archive: Archive, summaries: dict[str, list[Summary]]) -> None:
    """`summaries` are by the path of the log that holds them. A title of another origin stays."""
    transcripts, masker = archive.transcripts, Masker()
    chosen: dict[Id, str] = {}
    texts: dict[Id, set[str | None]] = {}
    for path, found in summaries.items():
        named = (*transcripts.named(path), transcripts.keyed(key_of("claude", PurePath(path).stem)))
        holder = next(filter(None, named), None)
        titles = [masker.text(summary.title) for summary in found]
        if holder:  # format 1 gave it the last of them, whatever that was about
            texts.setdefault(holder.id, {None}).update(titles)
        if holder and (holder.forgotten or holder.title == ERASED):
            continue
        for summary, title in zip(found, titles, strict=True):
            for row in filter(
                None, (_subject(archive, summary), holder if summary.is_own else None)
            ):
                texts.setdefault(row.id, {None}).update(titles)
                if row.title == title or not archive.has_erasures(row):
                    chosen[row.id] = title
    for id, replaceable in texts.items():
        row = transcripts.get(id)
        if row and row.title in replaceable and row.title != chosen.get(id):
            kept = {name: getattr(row, name) for name in TranscriptDescribed.__struct_fields__}
            archive.draft.emit(structs.replace(TranscriptDescribed(**kept), title=chosen.get(id)))


def _subject(archive: Archive, summary: Summary) -> Transcript | None:
    seqs = (archive.transcripts.run_with(key_of("claude", key)) for key in summary.keys)
    if (seq := next(filter(None, seqs), None)) is None or archive.draft.log is None:
        return None
    return archive.transcripts.get(archive.draft.log.envelope(seq).body["id"])
