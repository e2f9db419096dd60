"""This reader takes a store of mnestic-mcp, as its engine's JSON export or as the database.

Its history has every store, update and delete, so it is replayed in order, at its own times.
Links have no history, and come last. Vectors are made anew.
"""

from collections.abc import Iterator, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field

from ...ledger.errors import InvalidInput, quoted
from ...ledger.events import Id, NoteForgotten
from ...projections.graph.rows import Note
from ..compat.memories import writes
from ..compat.memories.lookup import WEIGHT_DEFAULT, memory_named
from .plan import ImportPlan, Key, Name, Skip, Stage

M = TypeVar("M", bound=BaseModel)

SCHEMA_VERSION = "1"
_RELATIONS = ["memories_hist", "links", "db_meta"]
_YEAR_9999_MICROS = 253_370_764_800_000_000

Micros = Annotated[int, Field(ge=0, lt=_YEAR_9999_MICROS)]


class _Relation(BaseModel):
    headers: list[str]
    rows: list[list[Any]]


class _Setting(BaseModel):
    k: str
    v: str | int


class _Memory(BaseModel):
    id: Name
    text: str
    meta: dict[str, Any] | None = None
    created_at: Micros


class _Current(_Memory):
    updated_at: Micros


class _Version(_Memory):
    at: tuple[Micros, bool]
    """When, and whether the memory was there afterwards."""


class _Link(BaseModel):
    src: Name
    dst: Name
    rel: Name
    weight: Annotated[float, Field(allow_inf_nan=False)] = WEIGHT_DEFAULT
    created_at: Micros


def read_database(copy: Path, plan: ImportPlan) -> None:
    """Its rows are in the engine's own encoding, which only the engine can read."""
    try:
        engine = import_module("mnestic")
    except ImportError:
        raise InvalidInput(
            f"{plan.file} is a mnestic database, which only the `mnestic` package can read; "
            "install Mnemolog with the extra `mnestic`, or import the JSON of the engine's "
            f"`export_relations({_RELATIONS})`"
        ) from None
    try:
        database = engine.CozoDbPy("sqlite", str(copy), "{}")
        try:
            document = database.export_relations(_RELATIONS)
        finally:
            database.close()
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in the engine is no `Exception`
        raise InvalidInput(
            f"{plan.file} cannot be read as a store of mnestic-mcp ({quoted(str(error), 200)}); "
            "check that it is the right file, and whole"
        ) from None
    read_export(document, plan)


def read_export(document: Mapping[str, object], plan: ImportPlan) -> None:
    for where, setting in _rows(document, "db_meta", _Setting, plan):
        if setting.k == "schema_version" and str(setting.v) != SCHEMA_VERSION:
            cause = f"its schema version is {quoted(str(setting.v))}, not {SCHEMA_VERSION}"
            raise plan.refusal(where, f"{cause}; look for a later release of mnemolog")
    history = _history(document, plan)
    last = {version.id: version for _, version in history}
    # With the time at which it was first used, an id is told from the same in another store.
    refs = {v.id: ("memory", v.id, v.created_at) for _, v in reversed(history)}
    for where, version in history:
        ref, (_, alive) = refs[version.id], version.at
        kind = "memories" if version is last[version.id] else "earlier versions"
        step = partial(_replay, version, ref)
        plan.add(kind if alive else "deletions", where, (*ref, *version.at), step, ref)
    for where, link in _rows(document, "links", _Link, plan):
        if unknown := [id for id in (link.src, link.dst) if id not in refs]:
            plan.skip("a link's end is not in the file", where, quoted(unknown[0]))
            continue
        ends = (refs[link.src], refs[link.dst])
        key = ("link", *ends, link.rel, link.weight, link.created_at)
        plan.add("links", where, key, partial(_link, link, ends))


def _history(document: Mapping[str, object], plan: ImportPlan) -> list[tuple[str, _Version]]:
    """Oldest first. An export may have the present memories as well as their history, or alone."""
    history = list(_rows(document, "memories_hist", _Version, plan))
    told = {version.id for _, version in history}
    for where, memory in _rows(document, "memories", _Current, plan):
        if memory.id not in told:
            history.append((where, _Version(**memory.model_dump(), at=(memory.updated_at, True))))
    return sorted(history, key=lambda row: row[1].at[0])


def _rows(
    document: Mapping[str, object], name: str, model: type[M], plan: ImportPlan
) -> Iterator[tuple[str, M]]:
    if name not in document:
        return
    try:
        relation = _Relation.model_validate(document[name])
    except ValueError:
        raise plan.refusal(name, "it must be an object with the lists headers and rows") from None
    plan.check_count(len(relation.rows))
    headers = [header.strip().lower() for header in relation.headers]
    for number, values in enumerate(relation.rows, 1):
        where = f"{name} row {number}"
        if len(values) != len(headers):
            cause = f"it has {len(values)} values for {len(headers)} headers; export it again"
            raise plan.refusal(where, cause)
        row = {k: v for k, v in zip(headers, values, strict=True) if k in model.model_fields}
        yield where, plan.checked(model, row, where)


def _replay(version: _Version, ref: Key, stage: Stage) -> Id | None:
    """Never touches a memory that came from elsewhere, or has changed here since."""
    draft, (at, alive), name = stage.draft, version.at, quoted(version.id)
    imported = draft.graph.row(stage.subject(ref) or "", Note)
    known = memory_named(draft.graph, version.id)
    if known and known != imported:
        raise Skip("the dataset has another memory with that id", name)
    if imported and imported.updated_at > at:
        raise Skip("the memory has been changed here since", name)
    if not alive:
        return draft.emit(NoteForgotten(id=known.id), at) if known else imported and imported.id
    meta = version.meta or {}
    if known is None and version.created_at < at:
        stage.change("its earlier texts are not in the file, so this one stands for them", name)
        writes.store(draft, version.id, version.text, meta, version.created_at)
    elif known and version.created_at == at:
        stage.change("it was stored again, and keeps its first created_at", name)
    return writes.store(draft, version.id, version.text, meta, at)


def _link(link: _Link, ends: tuple[Key, Key], stage: Stage) -> None:
    source, target = (stage.draft.graph.note(stage.subject(end) or "") for end in ends)
    if source is None or target is None:
        missing = link.dst if source else link.src
        raise Skip("a link's end is deleted, or was not imported", quoted(missing))
    writes.link(stage.draft, source, link.rel, target, link.weight, link.created_at)
