"""This reader turns a table of facts into the names and types that `remember` would take."""

import re
import unicodedata
from collections import defaultdict
from decimal import Decimal
from functools import partial
from itertools import permutations, product
from typing import Annotated

from pydantic import BaseModel, BeforeValidator

from ....ledger.clock import DAY
from ....ledger.errors import InvalidInput, quoted
from ....ledger.events import Micros
from ....projections.graph.name_keys import fold
from ...graph.lookup import clean_name
from ...graph.ontology.types import BUILT_IN, TYPE_NAME
from ...graph.typed_names import list_items, unquoted
from ...times import parse_time, parse_validity
from ..plan import ImportPlan, Name
from .dates import DateColumn, Order
from .fact_steps import Fact, Thing, add_type, take_entity, take_fact
from .tables import Columns, TableRow

_PREFIXES = {
    *("ex", "eg", "example", "ns", "ns0", "ns1", "_", "rdf", "rdfs", "owl", "xsd", "skos"),
    *("foaf", "schema", "sdo", "dc", "dct", "dcterms", "dcat", "prov", "vcard", "org"),
    *("dbr", "dbo", "dbp", "dbpedia", "wd", "wdt", "wikidata", "yago", "obo"),
}

REQUIRED = ("source", "relation", "target")
COLUMNS: Columns = {
    # Beside a `subject` or a `head`, a `source` says where the fact came from.
    "source": (
        *("subject", "head", "source", "source_name", "source_entity", "src", "from"),
        *("from_entity", "entity"),
    ),
    "relation": (
        *("relationship", "predicate", "relation_type", "relationship_type", "relation_name"),
        *("rel", "edge", "verb", "type", "label"),
    ),
    "target": ("object", "target_name", "target_entity", "dst", "to", "to_entity", "tail", "value"),
    "source_type": ("subject_type", "from_type", "src_type", "head_type"),
    "target_type": ("object_type", "to_type", "dst_type", "tail_type"),
    "description": ("desc", "note", "notes", "comment", "comments", "details"),
    "evidence": ("reference", "citation", "provenance", "url", "source"),
    "valid_from": ("since", "start", "start_date", "from_date", "valid_since", "from"),
    "valid_to": ("until", "end", "end_date", "to_date", "valid_until", "to"),
    "confidence": ("certainty", "probability"),
    "strength": ("weight",),
    "occurred_at": ("created_at", "created", "timestamp", "date"),
}

_DATES = ("valid_from", "valid_to", "occurred_at")
_NOTHING = {"-", "\u2013", "\u2014", "n/a", "#n/a", "na", "nan", "nat", "none", "null", "\\n"}
_OPEN_ENDS = {"present", "ongoing", "current", "open"}


def _share(cell: str) -> float:
    cell = unicodedata.normalize("NFKC", cell)
    match = re.fullmatch(r"\+?(\d*[.,]?\d+(?:e[-+]?\d{1,3})?)\s*(%?)", cell, re.IGNORECASE)
    share = Decimal(match[1].replace(",", ".")) / (100 if match[2] else 1) if match else None
    if share is None or share > 1:
        raise ValueError("must be a number from 0 to 1, such as 0.8 or 80%")
    return float(share)


class Cells(BaseModel):
    source: Name
    relation: Name
    target: Name
    source_type: Name | None = None
    target_type: Name | None = None
    description: str | None = None
    evidence: str | None = None
    valid_from: Name | None = None
    valid_to: Name | None = None
    occurred_at: Name | None = None
    confidence: Annotated[float, BeforeValidator(_share)] | None = None
    strength: Annotated[float, BeforeValidator(_share)] | None = None


def read(rows: list[TableRow], plan: ImportPlan, now: Micros, order: Order | None) -> None:
    checked = [(row.where, plan.checked(Cells, _filled(row), row.where)) for row in rows]
    dates = {
        name: DateColumn(name, filter(None, (getattr(cells, name) for _, cells in checked)), order)
        for name in _DATES
    }
    for column, other in permutations(dates.values(), 2):
        column.learn_from(other)
    reader = _Reader(plan, dates, now, _prefixes([cells for _, cells in checked]))
    for where, cells in checked:
        try:
            reader.take(where, cells)
        except InvalidInput as error:
            raise plan.refusal(where, str(error)) from None
    reader.list_steps()


def _filled(row: TableRow) -> dict[str, str]:
    """Without the cells that say there is nothing to say."""
    return {
        column: cell
        for column, cell in row.cells.items()
        if column in REQUIRED or cell.lower() not in _NOTHING
        if column != "valid_to" or cell.lower() not in _OPEN_ENDS
    }


def _prefixes(rows: list[Cells]) -> set[str]:
    """Tells `ex:Ines` from `name:Type`: a type follows many names, and a prefix precedes many."""
    ends = {end for row in rows for end in (row.source, row.target)}
    types = {type for row in rows for type in (row.source_type, row.target_type) if type}
    after, before = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for end in ends:
        if match := re.fullmatch(rf"(.*[^:]):({TYPE_NAME})", end):
            after[match[1]].add(match[2])
            before[match[2]].add(match[1])
    of_relations = {row.relation.rpartition(":")[0] for row in rows} - {""}
    evident = {*BUILT_IN, *types, *(word for word in before if len(before[word] - _PREFIXES) > 1)}

    def is_prefix(word: str) -> bool:
        names = len(after[word] - evident)
        if word in _PREFIXES:
            return names > 0 or bool(of_relations)
        return word in of_relations or (names > 1 and " " not in word)

    return set(filter(is_prefix, after))


class _Reader:
    def __init__(
        self, plan: ImportPlan, dates: dict[str, DateColumn], now: Micros, prefixes: set[str]
    ) -> None:
        self._plan, self._dates, self._now, self._prefixes = plan, dates, now, prefixes
        self._things: dict[str, Thing] = {}
        self._facts: list[tuple[str, Fact]] = []

    def take(self, where: str, cells: Cells) -> None:
        start, end, occurred = (
            self._dates[name].iso(cell) if (cell := getattr(cells, name)) else None
            for name in _DATES
        )
        parse_validity(start, end, self._now)
        at = parse_time(occurred, "occurred_at").period.start if occurred else None
        if at and at > self._now + DAY:
            raise InvalidInput(f"occurred_at {occurred} is still to come; give it as valid_from")
        sources = self._ends(where, cells.source, cells.source_type)
        targets = self._ends(where, cells.target, cells.target_type)
        relation = self._relation(where, cells.relation)
        details = (cells.description, cells.evidence, cells.confidence, cells.strength)
        for ends in product(sources, targets):
            (source, _), (target, _) = ends
            if fold(source) == fold(target):
                self._plan.skip("one entity is at both ends", where, quoted(source))
                continue
            for name, type in ends:
                self._note(Thing(where, name, type, at))
            self._facts.append((where, Fact(source, relation, target, start, end, at, *details)))
        self._plan.check_count(len(self._facts) + len(self._things))

    def list_steps(self) -> None:
        plan, types = self._plan, dict[str, str]()
        for thing in self._things.values():
            if thing.type:
                types.setdefault(thing.type, thing.where)
        for type, where in types.items():
            if type not in BUILT_IN:
                plan.add("types", where, ("type", type), partial(add_type, type))
        for thing in self._things.values():
            key = (*thing.ref, thing.type)
            plan.add("entities", thing.where, key, partial(take_entity, thing), thing.ref)
        for where, fact in self._facts:
            plan.add("facts", where, ("fact", fact), partial(take_fact, fact), fact.ref)

    def _note(self, mention: Thing) -> None:
        """An entity has its first spelling, its first type and its earliest time."""
        thing = self._things.setdefault(fold(mention.name), mention)
        if thing.type and mention.type and fold(thing.type) != fold(mention.type):
            detail = f"{quoted(thing.name)} is {thing.type}, not {mention.type}"
            self._plan.change("an entity keeps its first type", mention.where, detail)
        thing.type = thing.type or mention.type
        thing.at = min((at for at in (thing.at, mention.at) if at is not None), default=None)

    def _ends(self, where: str, cell: str, given: str | None) -> list[tuple[str, str | None]]:
        """A cell is one name, commas and all, unless it lists names that each have a type."""
        if "\n" in cell:
            raise InvalidInput(f"the name {quoted(cell)} spans lines; check its double quotes")
        items = list_items(cell) if cell.count(":") > 1 else []
        if len(items) < 2 or not all(re.search(rf":{TYPE_NAME}\W*$", item) for item in items):
            items = [cell]
        return [self._end(where, item, given) for item in items]

    def _end(self, where: str, cell: str, given: str | None) -> tuple[str, str | None]:
        type = self._type(where, given) if given else None
        cell = _without_markup(cell)
        name, _, suffix = cell.rpartition(":")
        # `std::Vec` and `Re: Hello` are names.
        shaped = re.fullmatch(TYPE_NAME, suffix) or suffix.strip() in BUILT_IN
        if not (name and shaped) or name.endswith(":"):
            return clean_name(cell), type
        if name in self._prefixes:
            return clean_name(cell), type
        if type and fold(type) != fold(suffix):
            self._plan.change("beside a type column, a colon is part of the name", where, cell)
            return clean_name(cell), type
        return clean_name(_without_markup(name)), self._type(where, suffix.strip())

    def _type(self, where: str, given: str) -> str:
        type = "".join(word[0].upper() + word[1:] for word in _words(given))
        if not re.fullmatch(TYPE_NAME, type):
            raise InvalidInput(
                f"{quoted(given)} cannot be made a type; start it with a letter, and use a to z"
            )
        type = next((each for each in BUILT_IN if each.lower() == type.lower()), type)
        if type.lower() != given.lower():
            self._plan.change("a type was made PascalCase", where, f"{quoted(given)} as {type}")
        return type

    def _relation(self, where: str, given: str) -> str:
        name = "_".join(_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", given))).lower()
        if "\n" in given or not re.fullmatch("[a-z][a-z0-9_]*", name):
            raise InvalidInput(
                f"{quoted(given)} cannot be made a relation; start it with a letter, use a to z, "
                "and keep it on one line"
            )
        if name != given:
            self._plan.change("a relation was made snake_case", where, f"{quoted(given)} as {name}")
        return name


def _without_markup(name: str) -> str:
    """A Markdown table has names in backticks or bold. Quotes that CSV has escaped are meant."""
    return unquoted(name) if name.startswith(("`", "**")) else name


def _words(text: str) -> list[str]:
    """Without accents. Other scripts are kept, to be refused and not silently dropped."""
    parts = unicodedata.normalize("NFKD", re.sub("['\u2019]", "", text).replace("ß", "ss"))
    return re.findall(r"[^\W_]+", "".join(c for c in parts if not unicodedata.combining(c)))
