"""This module cuts a document into passages, each under its headings and short enough to quote."""

import re
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from textwrap import wrap
from typing import Literal, NamedTuple

from msgspec import Struct

PASSAGE_CHARS_MAX = 560
TITLE_CHARS_MAX = 120
_HEADINGS_KEPT = 2
_PROSE_CHARS_MIN = 40

PassageKind = Literal["document", "owners", "commit"]

_RULE = re.compile(r"""([-=~^"'`*+#_.:])\1{2,}""")
_FENCES = {
    "#": re.compile(r" *(`{3,}+(?!.*`)|~{3,})"),
    "=": re.compile(r"(-{4}|\.{4}|`{3})[-.\w]*$"),
}
_CODE_DIRECTIVE = re.compile(r" *\.\. (?:code(?:-block)?|sourcecode|doctest)::")
_COMMENT = re.compile(r"(?ms)^ *<!--.*?(?:-->|\Z)")
_MARKUP = re.compile(
    r"!\[[^\[\]\n]*+\]\([^()\s]*+\)"  # an image
    r"|https?://[^\s\[]++(?=\[)| <https?://[^\s<>]++>(?=`_)"
    r"|(?<=\])\([^()\s]++\)"  # where a link leads
    r"|^\[[^\[\]\n]++\]: \S++$|^\.\. _\S++.*"  # the definition of a link
    r"|</?(?:a|p|div|img|br|h\d|picture|source|details|summary|span)\b[^<>\n]*+>"
)


class Line(NamedTuple):
    number: int
    text: str
    is_code: bool = False


class Passage(Struct, frozen=True, array_like=True):
    kind: PassageKind
    source: str
    """This is the file's path, or the commit's hash."""
    title: str
    text: str
    first: int = 0
    last: int = 0
    """These are the lines of the file."""
    author: str = ""
    day: str = ""
    files: Sequence[str] = ()
    file_count: int = 0
    """A commit touched so many files, of which `files` has the first."""
    prose: str | None = None
    """This is the text without its code, if it has any."""
    opens_section: bool = True

    @property
    def wording(self) -> str:
        return f"{self.title}\n{self.text}".strip()

    @property
    def gist(self) -> str:
        """This is what is embedded. Code costs the model many tokens, and tells it little."""
        code_alone = len(self.prose or "") < _PROSE_CHARS_MIN
        return self.wording if code_alone else f"{self.title}\n{self.prose}".strip()

    @property
    def number(self) -> int:
        """Passages that say the same have one number, and so one vector."""
        return int.from_bytes(blake2b(self.wording.encode(), digest_size=8).digest(), signed=True)

    @property
    def citation(self) -> str:
        if self.kind == "commit":
            return f"commit {self.source[:10]}"
        return f"{self.source}:{self.first}" + f"-{self.last}" * (self.last > self.first)


def document_passages(name: str, text: str) -> Iterator[Passage]:
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    for headings, lines in _sections(name, text.split("\n")):
        title = " > ".join(headings[-_HEADINGS_KEPT:])[-TITLE_CHARS_MAX:]
        for place, part in enumerate(packed(lines)):
            prose = [line for line in part if not line.is_code]
            yield Passage(
                "document",
                name,
                title,
                joined(part),
                part[0].number,
                part[-1].number,
                prose=joined(prose) if prose != part else None,
                opens_section=not place,
            )


def packed(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """Joins whole paragraphs while they fit in a passage."""
    held, size = list[Line](), 0
    for paragraph in _paragraphs(lines):
        length = sum(len(line.text) + 1 for line in paragraph)
        if held and size + length > PASSAGE_CHARS_MAX:
            yield held
            held, size = [], 0
        held, size = held + paragraph, size + length
    if held:
        yield held


def joined(lines: list[Line]) -> str:
    return " ".join(line.text for line in lines)


def _paragraphs(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """A paragraph that is too long is parted after a sentence or before an item, if it has one."""
    held, size, gap = list[Line](), 0, 0
    for line in lines:
        if not (pieces := _pieces(" ".join(line.text.split()))) and held:
            yield held
            held, size, gap = [], 0, 0
        for piece in pieces:
            if held and (
                held[-1].text.endswith((".", "。", "|")) or piece.startswith(("- ", "* "))
            ):
                gap = len(held)
            while held and size + len(piece) > PASSAGE_CHARS_MAX:
                yield held[: gap or None]
                held, gap = held[gap or len(held) :], 0
                size = sum(len(each.text) + 1 for each in held)
            held.append(Line(line.number, piece, line.is_code))
            size += len(piece) + 1
    if held:
        yield held


def _pieces(line: str) -> list[str]:
    if len(line) <= PASSAGE_CHARS_MAX // 4:
        return [line] if any(map(str.isalnum, line)) or line in (*"{}[]()",) else []
    sentences = re.split(r"(?<=[.!?]) (?=[^a-z])|(?<=。)", line)
    return [piece for each in sentences for piece in _wrapped(each) if piece]


def _wrapped(sentence: str) -> list[str]:
    if len(sentence) <= PASSAGE_CHARS_MAX:
        return [sentence]
    step = 20 * PASSAGE_CHARS_MAX  # `wrap` copies what is left of a long word for each line
    parts = (sentence[at : at + step] for at in range(0, len(sentence), step))
    return [piece for part in parts for piece in wrap(part, PASSAGE_CHARS_MAX)]


def _sections(name: str, texts: list[str]) -> Iterator[tuple[list[str], list[Line]]]:
    """Reads the headings of Markdown, reStructuredText and AsciiDoc, and none within code."""
    suffix = name.rpartition(".")[2].lower()
    mark = {"rst": "", "adoc": "=", "asciidoc": "="}.get(suffix, "#")
    headings, styles, body = dict[int, str](), ["=", "-"] if mark else [], list[Line]()
    start = _after_front_matter(texts)
    body += (Line(number, text) for number, text in enumerate(texts[:start], 1))
    lines = (Line(number, text.rstrip()) for number, text in enumerate(texts[start:], start + 1))
    for line in _with_fences(lines, _FENCES[mark]) if mark else _with_indented_code(lines):
        if line.is_code:
            body.append(line)
            continue
        if mark and (found := re.fullmatch(rf" {{0,3}}({mark}{{1,6}})[ \t]+(.+)", line.text)):
            level, heading = len(found[1]), found[2].rstrip("# ")
        elif _RULE.fullmatch(line.text) and _has_title_above(body):
            styles += [line.text[0]] * (line.text[0] not in styles)
            level, heading = styles.index(line.text[0]) + 1, body.pop().text
        else:
            body.append(Line(line.number, _MARKUP.sub("", line.text)))
            continue
        yield [*headings.values()], body
        headings, body = {n: each for n, each in headings.items() if n < level}, []
        headings[level] = " ".join(_MARKUP.sub("", heading).split())
    yield [*headings.values()], body


def _with_fences(lines: Iterable[Line], pattern: re.Pattern[str]) -> Iterator[Line]:
    fence = ""
    for line in lines:
        found = pattern.match(line.text)
        closes = found and found[1].startswith(fence) and line.text.endswith(fence[-1:])
        if found and (not fence or closes):
            fence = "" if fence else found[1]
            yield Line(line.number, "", is_code=True)
        else:
            yield Line(line.number, line.text, bool(fence))


def _with_indented_code(lines: Iterable[Line]) -> Iterator[Line]:
    margin = None
    for line in lines:
        indent = len(line.text) - len(line.text.lstrip())
        if margin is not None and line.text and indent <= margin:
            margin = None
        directive = margin is None and _CODE_DIRECTIVE.match(line.text)
        yield Line(line.number, "" if directive else line.text, margin is not None)
        is_admonition = line.text.lstrip().startswith(".. ")
        if directive or (margin is None and line.text.endswith("::") and not is_admonition):
            margin = indent


def _has_title_above(body: list[Line]) -> bool:
    """A title is one line of its own, perhaps with a rule over it."""
    *before, line = [each.text for each in body[-2:]] or [""]
    return any(map(str.isalnum, line)) and not any(map(str.isalnum, "".join(before)))


def _after_front_matter(lines: list[str]) -> int:
    ends = (n for n, line in enumerate(lines[1:50], 2) if line.rstrip() == "---")
    return next(ends, 0) if lines[0].rstrip() == "---" else 0
