"""A memory file holds one published memory. It is stored data: see docs/reference/format.md."""

import re
from collections.abc import Generator
from contextlib import contextmanager
from typing import Annotated, Any, Literal, NamedTuple, get_args
from urllib.parse import unquote

import msgspec
from msgspec import Meta, Struct, structs

from ...ledger.errors import InvalidInput, quoted, with_article
from ...ledger.events import Id, Micros, Moment, Side
from ...projections.checkouts import derived_id
from ...projections.cues import Cue
from ...projections.documents import RULE_SECTIONS
from ...projections.graph.name_keys import fold
from ..graph.cues import CUES_MAX, cues_from
from ..graph.lookup import check_relation, clean_name
from ..graph.ontology.types import TYPE_NAME
from ..project.pointers import Pointer, pointer_in
from ..runtime.arguments import nearest
from ..runtime.decoding import decode
from ..runtime.followed_checkout import FOLDER
from ..runtime.limits import NAME_CHARS_MAX
from ..runtime.operation import Name, Share
from ..times import parse_time, parse_validity
from . import front_matter
from .folder import Malformed

FORMAT = 1
LIST_ITEMS_MAX = 200
SLUG_CHARS_MAX = 48

Kind = Literal["fact", "note", "observation", "rule", "lesson", "type", "relation"]
MemoryId = Annotated[str, Meta(pattern="^[0-9a-f]{16}$")]
_Bounded = Meta(max_length=LIST_ITEMS_MAX)
Texts = Annotated[tuple[str, ...], _Bounded]
Names = Annotated[tuple[Name, ...], _Bounded]

_CUES = "on_file on_command on_error when"
_FIELDS: dict[Kind, tuple[str, str]] = {
    "fact": (
        "source relation target",
        "source_description target_description valid_from valid_to replaces condition advice "
        f"pitfall confidence strength also metadata evidence {_CUES}",
    ),
    "note": ("text", f"title name source about metadata evidence {_CUES}"),
    "observation": ("about text", f"evidence {_CUES}"),
    "rule": ("text", "section confidence"),
    "lesson": ("title text", f"about evidence {_CUES}"),
    "type": ("name", "parent aliases"),
    "relation": ("name one_per", ""),
}
"""Each kind needs the first fields, and may have the second."""
_OF_EVERY_KIND = ("format", "kind", "id", "learned")
_CONFLICT_MARKER = re.compile(r"^(?:<{7}|>{7})(?: |$)", re.MULTILINE)


class Mention(NamedTuple):
    name: str
    type: str
    """It is empty if the file does not say."""
    description: str = ""


class MemoryFile(Struct, frozen=True, kw_only=True, omit_defaults=True):
    kind: Kind
    id: MemoryId = ""
    title: str = ""
    name: Name = ""
    source: str = ""
    source_description: str = ""
    relation: Name = ""
    target: str = ""
    target_description: str = ""
    about: Texts = ()
    section: str = ""
    parent: Name = ""
    aliases: Names = ()
    one_per: Side | None = None
    valid_from: Name = ""
    valid_to: Name = ""
    replaces: Annotated[tuple[MemoryId, ...], _Bounded] = ()
    condition: str = ""
    advice: str = ""
    pitfall: str = ""
    confidence: Share | None = None
    strength: Share | None = None
    also: Texts = ()
    metadata: str = ""
    evidence: Texts = ()
    on_file: Names = ()
    on_command: Names = ()
    on_error: Names = ()
    when: Names = ()
    learned: Name = ""
    text: str = ""

    def encode(self) -> bytes:
        fields: dict[str, Any] = msgspec.to_builtins(structs.replace(self, text=""))
        return front_matter.joined({"format": FORMAT} | fields, self.text).encode()

    def key(self, path: str) -> Id:
        """Returns the id that all its versions share. A file that gives none goes by its path."""
        return self.id or derived_id(path)

    def claim(self) -> str:
        said = structs.replace(self, id="", learned="")
        return derived_id(fold(self.name) if self.kind == "type" else repr(said), self.kind)

    def heading(self) -> str:
        names = [each.name for each in self.mentions()]
        if self.kind == "fact":
            return f"{names[0]} --{self.relation}--> {names[1]}"
        if self.kind == "observation":
            return f"{names[0]}: {self.text}"
        return self.title or self.name or self.text

    def new_path(self) -> str:
        """The id in the name keeps apart what different people publish."""
        if self.kind == "relation":  # which is the same whoever publishes it
            return f"{FOLDER}/relations/{self.name[:200]}.md"
        words = re.findall(r"[^\W_]+", fold(self.heading()[: 4 * SLUG_CHARS_MAX]))
        slug = "-".join(words)[:SLUG_CHARS_MAX].rstrip("-")
        return f"{FOLDER}/{self.kind}s/{slug}{'-' * bool(slug)}{self.id}.md"

    def mentions(self) -> list[Mention]:
        if self.kind != "fact":
            return [*map(_mention, self.about)]
        return [
            _mention(self.source, self.source_description),
            _mention(self.target, self.target_description),
        ]

    def cues(self) -> list[Cue]:
        files, commands, errors = self.on_file, self.on_command, self.on_error
        return [
            *cues_from({"file": files, "command": commands, "error": errors, "when": self.when})
        ]

    def learned_at(self) -> Micros | None:
        return parse_time(self.learned, "learned").period.start if self.learned else None

    def validity(self) -> tuple[Moment | None, Moment | None]:
        return parse_validity(self.valid_from, self.valid_to, self.learned_at() or 0)


def _mention(text: str, description: str = "") -> Mention:
    name, _, type = text.rpartition(":")
    typed = name and re.fullmatch(TYPE_NAME, type)
    return Mention(clean_name(name if typed else text), type if typed else "", description)


def evidence_line(pointer: Pointer, hash: str) -> str:
    return f"{pointer} @{hash}"


def evidence_parts(line: str) -> tuple[str, Pointer | None, str]:
    """Returns the evidence and, if the line ends in a digest, the place and that digest."""
    if match := re.fullmatch(r"(.{1,2000}) @([0-9a-f]{32})", line):
        place = pointer_in(match[1])
        return match[1], place._replace(path=unquote(place.path)), match[2]
    return line, None, ""


def text_of(content: bytes) -> str:
    try:
        text, _ = decode(content, "the file")
    except InvalidInput as error:
        line = re.match(r"line (\d+)", str(error))
        raise Malformed(str(error), int(line[1]) if line else 1) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parse(text: str) -> MemoryFile:
    if marker := _CONFLICT_MARKER.search(text):
        line = text.count("\n", 0, marker.start()) + 1
        raise Malformed("it holds conflict markers; keep one side and remove them", line)
    fields, body = front_matter.split(text)
    values = {name: each.value for name, each in fields.items() if each.value}

    @contextmanager
    def checking(name: str) -> Generator[None]:
        try:
            yield
        except InvalidInput as error:
            raise Malformed(str(error), fields[name].line if name in fields else 1) from None

    with checking("format"):
        if values.pop("format", str(FORMAT)) != str(FORMAT):
            raise InvalidInput(f"this release reads format {FORMAT} only; upgrade Mnemolog")
    with checking("kind"):
        kind = _kind(str(values.get("kind", "fact" if "relation" in values else "note")))
    needed, optional = (each.split() for each in _FIELDS[kind])
    known = [name for name in (*_OF_EVERY_KIND, *needed, *optional) if name != "text"]
    for name in (name for name in values if name not in known):
        cause = f"{with_article(kind)} has no field {quoted(name)}; {nearest(name, known)}"
        raise Malformed(f"{cause}its fields are {', '.join(known)}", fields[name].line)
    file = _converted({**values, "kind": kind, "text": body}, fields)
    for name in (name for name in needed if not getattr(file, name)):
        raise Malformed(f"{with_article(kind)} needs its {name}; add that")
    for name in values:
        with checking(name):
            _check(file, name)
    return file


def _kind(given: str) -> Kind:
    if (kind := given.lower()) not in _FIELDS:
        raise InvalidInput(f"{quoted(given)} is no kind; use one of {', '.join(get_args(Kind))}")
    return kind


_LISTS = frozenset(each.name for each in structs.fields(MemoryFile) if each.default == ())


def _converted(values: dict[str, Any], fields: dict[str, front_matter.Field]) -> MemoryFile:
    for name in _LISTS.intersection(values):
        values[name] = [values[name]] if isinstance(values[name], str) else values[name]
    try:
        return msgspec.convert(values, MemoryFile, strict=False)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$.")
        name = re.split(r"\W", place)[0]
        raise Malformed(f"{name} is not valid: {cause}", fields[name].line) from None


def _check(file: MemoryFile, name: str) -> None:
    value = getattr(file, name)
    match name:
        case "source" | "target" if file.kind == "fact":
            _check_names([_mention(value).name])
            if name == "target" and len({fold(each.name) for each in file.mentions()}) == 1:
                raise InvalidInput("one entity is at both ends; name two things")
        case "about":
            _check_names([each.name for each in file.mentions()])
            if file.kind == "observation" and len(value) > 1:
                raise InvalidInput("an observation is about one entity; make it a note")
        case "title" if file.kind == "lesson":
            _check_names([clean_name(value)])
        case "relation":
            check_relation(value)
        case "name" if file.kind == "relation":
            check_relation(value)
        case "name" | "parent" if file.kind == "type" and not re.fullmatch(TYPE_NAME, value):
            raise InvalidInput(f"{quoted(value)} is no type name; use a capital, then letters")
        case "section" if value not in RULE_SECTIONS:
            raise InvalidInput(f"{quoted(value)} is no section; use {', '.join(RULE_SECTIONS)}")
        case "learned" | "valid_from" | "valid_to":
            parse_time(value, name)  # with no clock, so that "yesterday" is refused
            file.validity()
        case "on_file" | "on_command" | "on_error" | "when" if len(file.cues()) > CUES_MAX:
            raise InvalidInput(f"a memory has {CUES_MAX} cues at most; use a glob")
        case "metadata":
            _check_metadata(value)
        case _:
            pass


def _check_names(names: list[str]) -> None:
    if any(len(name) > NAME_CHARS_MAX for name in names):
        raise InvalidInput(f"a name has {NAME_CHARS_MAX} characters at most; shorten it")


def _check_metadata(text: str) -> None:
    try:
        msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        raise InvalidInput("metadata is a JSON object in quotes, as in '{\"a\": 1}'") from None
