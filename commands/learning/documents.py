"""This module finds a project's documents, and reads one as passages."""

import os
import re
import stat
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from ...ledger.errors import InvalidInput
from ...ledger.secrets import Masker
from ..project.git import names_in, run_git
from ..runtime.decoding import decode
from .owners import OWNERS_FILES, rules_in
from .passages import Passage, document_passages

DOCUMENTS_MAX = 10_000
DOCUMENT_BYTES_MAX = 2 << 20
FOLDERS_WALKED_MAX = 5_000

_DOCUMENT = re.compile(
    r"(?i)\.(?:md|mdx|mdc|markdown|rst|adoc|asciidoc)$"
    r"|(?:^|/)(?:readme|contributing|hacking|changelog|changes|news|faq|install)(?:\.txt)?$"
    r"|(?:^|/)(?:docs?|documentation|adrs?)/(?:.*/)?(?!requirements|cmakelists|robots)[^/]*\.txt$"
    r"|(?:^|/)\.(?:cursor|windsurf|cline)rules$"
)
_EXCLUDED = re.compile(
    r"(?i)(?:^|/)(?:vendor(?:ed|s)?|_vendor|third[-_]?party|3rdparty|node_modules|bower_components"
    r"|site-packages|\.?venv|(?-i:Pods|Carthage)|dist|_build|_site|_?_?generated_?_?|testdata"
    r"|_?_?fixtures_?_?|__snapshots__|[^/]*\.egg-info|\.mnemolog|skills/mnemolog[^/]*)/"
    r"|(?:^|/)(?:licen[cs]e|copying|notice|third[-_]party[-_]\w+)(?:[-.][^/]*)?$"
    r"|/agents/memory-keeper\.(?:agent\.)?md$"
)
_ATTRIBUTES = ("linguist-vendored", "linguist-generated")
_GENERATED = re.compile(
    r"(?im)@generated|^\W*(?:this (?:file|page|document)\w* (?:is|was|has been) |code )?"
    r"(?:auto(?:matically)?[- ]?generated|generated (?:automatically|by|from|with))\b"
    r"|generated.{0,100}do not (?:edit|modify)|do not (?:edit|modify).{0,100}generated"
)
_HEADER_LINES = 5
_HOSTS_FOLDERS = (".github", ".gitlab", ".claude", ".cursor")


def tracked_documents(top: Path, watch: Callable[[Path], None]) -> list[str]:
    """`watch` is told of each tracked file that can exclude documents, before git reads it."""
    tracked = dict.fromkeys(names_in(run_git(top, "ls-files", "-z")))
    for name in (name for name in tracked if name.endswith(("/.gitignore", "/.gitattributes"))):
        watch(top / name)
    names = [*filter(_is_document, tracked)]
    ignored = names_in(run_git(top, "ls-files", "-z", "-c", "-i", "--exclude-standard"))
    listed = os.fsencode("\0".join(names))
    marks = names_in(run_git(top, "check-attr", "-z", "--stdin", *_ATTRIBUTES, given=listed))
    pairs = zip(marks[::3], marks[2::3], strict=True)
    left_out = {*ignored, *(name for name, value in pairs if value in ("set", "true"))}
    return _with_one_owners_file([name for name in names if name not in left_out])


def documents_without_git(top: Path) -> tuple[list[str], list[str]]:
    """Returns the documents, and the folders that were looked in."""
    names, visited = list[str](), list[str]()
    for folder, subfolders, files in islice(os.walk(top), FOLDERS_WALKED_MAX):
        visited.append(folder)
        subfolders[:] = sorted(name for name in subfolders if _is_walked(Path(folder, name)))
        names += (os.path.relpath(Path(folder, name), top) for name in sorted(files))
    return _with_one_owners_file([*filter(_is_document, names)]), visited


def _is_walked(folder: Path) -> bool:
    """A repository within the folder is a project of its own."""
    hidden = folder.name.startswith(".") and folder.name not in _HOSTS_FOLDERS
    return not (hidden or _EXCLUDED.search(f"{folder.name}/") or os.path.lexists(folder / ".git"))


def _is_document(name: str) -> bool:
    return name in OWNERS_FILES or bool(_DOCUMENT.search(name) and not _EXCLUDED.search(name))


def _with_one_owners_file(names: list[str]) -> list[str]:
    unread = [each for each in OWNERS_FILES if each in names][1:]
    return [name for name in names if name not in unread]


def read_document(top: Path, name: str) -> str:
    """Returns the masked text, or nothing for a link or a deleted file. Raises `InvalidInput`."""
    path = top / name
    try:
        status = path.lstat()
        linked = not Path(name).is_absolute() and path.parent.resolve() != path.parent
        if linked or not stat.S_ISREG(status.st_mode):
            return ""
        if status.st_size > DOCUMENT_BYTES_MAX:
            raise InvalidInput(f"{name} has over {DOCUMENT_BYTES_MAX >> 20} MiB")
        content = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise InvalidInput(f"{name} cannot be read: {error.strerror}") from error
    text, _ = decode(content, name, legacy=True) if content else ("", [])
    return Masker(keep_lines=True).text(re.sub(r"\r\n?", "\n", text))


def passages_of(name: str, text: str) -> Iterator[Passage]:
    if name in OWNERS_FILES:
        yield from (rule.passage(name) for rule in rules_in(text))
    elif not _GENERATED.search("\n".join(text[:1_000].split("\n")[:_HEADER_LINES])):
        yield from document_passages(name, text)
