"""A file's content tells which kind it is, and that kind's reader then makes a plan."""

from typing import Any, cast

from ...ledger.errors import InvalidInput
from ...ledger.events import Micros
from . import server_memory
from .csv import facts
from .csv.dates import Order
from .csv.tables import find_table
from .json_text import is_json, json_values, text_of, unfenced
from .plan import ImportPlan
from .source import Source
from .sqlite_copy import copied, is_database, tables_of

WRAPPERS_MAX = 8

_PACKED = (b"PK\3\4", b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xd0\xcf\x11\xe0")
"""How zip (and so xlsx), gzip, zstd and xls files start."""


def plan_for(source: Source, now: Micros, dates: Order | None) -> ImportPlan:
    if is_database(source):
        return _of_database(source)
    if source.start.startswith(_PACKED):
        raise InvalidInput(
            f"{source.name} is compressed, or a workbook; unpack it, or save the sheet as CSV"
        )
    text, warnings = text_of(source)
    text = unfenced(text)
    if not text or text.isspace():
        raise _unknown(source, "is empty")
    if is_json(text):
        plan = _of_json(source, text)
    else:
        plan = ImportPlan("csv", source.name)
        if (table := find_table(text, facts.COLUMNS, facts.REQUIRED, plan)) is None:
            raise _unknown(source)
        facts.read(table, plan, now, dates)
    plan.warnings += warnings
    return plan


def _of_database(source: Source) -> ImportPlan:
    with copied(source) as copy:
        tables = tables_of(copy)
        if {"entities", "relations", "entity_types"} <= tables:
            from .memoose import reader as memoose

            memoose.read(copy, plan := ImportPlan("memoose", source.name))
        elif "cozo" in tables:
            from . import mnestic

            mnestic.read_database(copy, plan := ImportPlan("mnestic", source.name))
        else:
            raise _unknown(source, "is a SQLite file of neither memoose nor mnestic")
    return plan


def _of_json(source: Source, text: str) -> ImportPlan:
    values = list(json_values(text, source.name))
    whole = _unwrapped(values[0][1], source.name) if len(values) == 1 else None
    document = cast("dict[str, Any]", whole) if isinstance(whole, dict) else {}
    if document.keys() & {"memories", "memories_hist"}:
        from . import mnestic

        mnestic.read_export(document, plan := ImportPlan("mnestic", source.name))
        return plan
    if document.keys() & {"entities", "relations"} and not server_memory.is_line(document):
        plan = ImportPlan(
            "memento" if server_memory.is_mementos(document) else "server-memory", source.name
        )
        server_memory.read_dump(document, plan)
        return plan
    plan, unit = ImportPlan("server-memory", source.name), "line"
    if isinstance(whole, list):
        items = cast("list[object]", whole)
        plan.check_count(len(items))
        values, unit = list(enumerate(items, 1)), "item"
    if not any(server_memory.is_line(value) for _, value in values):
        raise _unknown(source)
    server_memory.read_lines(values, unit, plan)
    return plan


def _unwrapped(value: Any, file: str) -> object:
    """What a tool answered, out of the JSON-RPC reply, MCP result or string that holds it."""
    for _ in range(WRAPPERS_MAX):
        match value:
            case {"result": inner} | {"content": [inner]} | {"contents": [{"text": inner}]}:
                value = inner
            case {"type": "text", "text": inner} | [{"type": "text", "text": inner}]:
                value = inner
            case str() if is_json(value):
                found = [each for _, each in json_values(value, f"the text inside {file}")]
                value = found[0] if len(found) == 1 else found
            case _:
                break
    return cast("object", value)


def _unknown(source: Source, cause: str = "is no kind of file that can be imported") -> Exception:
    return InvalidInput(
        f"{source.name} {cause}; give an export of ours, a store of memoose, server-memory, "
        "Memento or mnestic, or a CSV whose header has source, relation and target. "
        "For a repository's documents, run `mnemolog learn`"
    )
