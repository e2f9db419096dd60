"""This module maps an ontology's classes to type names and basic types."""

import re
import unicodedata
from collections.abc import Iterable

from msgspec import Struct

from ....ledger.events import OntologyFormat
from ....projections.graph.name_keys import name_words
from ...runtime.limits import NAME_CHARS_MAX
from .types import BUILT_IN, TYPE_NAME

_KINDS_OF = {
    "Person": "people human user employee engineer developer customer author member manager",
    "Organization": "organisation company team department group vendor agency institution",
    "Project": "initiative repository epic campaign",
    "Product": "offering feature",
    "System": "service microservice application app server database cluster",
    "Component": "module package file table endpoint function part",
    "Technology": "language library framework tool protocol platform software",
    "Decision": "choice",
    "Requirement": "constraint rule policy specification",
    "Issue": "bug error defect risk problem failure exception vulnerability",
    "Event": "meeting release incident outage conference deployment",
    "Date": "time day deadline period interval",
    "Place": "location region city country site environment",
    "Role": "position",
    "Topic": "subject category theme",
    "Procedure": "process step task workflow runbook",
}
_BASIC_TYPE_OF = {
    word: type for type in BUILT_IN for word in (type.lower(), *_KINDS_OF.get(type, "").split())
}


class RdfClass(Struct, frozen=True):
    name: str
    """The last part of its IRI, as those of the parents are."""
    labels: tuple[str, ...] = ()
    comment: str = ""
    parents: tuple[str, ...] = ()


class Vocabulary(Struct, frozen=True):
    format: OntologyFormat
    classes: tuple[RdfClass, ...]


def type_name(*spellings: str) -> str | None:
    """The first that can be put in PascalCase: `café-table` as `CafeTable`."""
    for spelling in spellings:
        bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", spelling))
        name = "".join(word[0].upper() + word[1:] for word in re.findall(r"[^\W_]+", bare))
        if re.fullmatch(TYPE_NAME, name) and len(name) <= NAME_CHARS_MAX:
            return name
    return None


def basic_type(names: Iterable[str]) -> str:
    """By the whole word that says what a thing is: a RuntimeError is an error, and a date of
    birth is a date."""
    for name in names:
        words = name_words(re.sub(r"(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name))  # HTTPServer
        words = [word for word in words if not word.isdigit()]
        for head in (words[: words.index("of")] if "of" in words else words)[-1:]:
            if type := _BASIC_TYPE_OF.get(head) or _BASIC_TYPE_OF.get(head.removesuffix("s")):
                return type
    return "Concept"
