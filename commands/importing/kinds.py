"""Tells what kind of file it is by its content, and has that kind's reader make a plan."""

import json
from typing import Any, cast

from ...ledger.errors import InvalidInput
from .databases import copied, is_database, tables_of
from .files import Source
from .plan import Plan


def plan_for(source: Source) -> Plan:
    if is_database(source):
        return _of_database(source)
    if source.opening.startswith("{"):
        document = cast("dict[str, Any]", json.loads("".join(t for _, t in source.lines(1 << 28))))
        if {"memories", "memories_hist"} & set(document):
            from . import mnestic

            mnestic.read_export(document, plan := Plan("mnestic", source.name))
            return plan
    raise unknown(source)


def _of_database(source: Source) -> Plan:
    with copied(source) as copy:
        tables = tables_of(copy)
        if {"entities", "relations", "entity_types"} <= tables:
            from . import memoose

            memoose.read(copy, plan := Plan("memoose", source.name))
        elif "cozo" in tables:
            from . import mnestic

            mnestic.read_database(copy, plan := Plan("mnestic", source.name))
        else:
            raise unknown(source, "is a SQLite file of neither memoose nor mnestic")
    return plan


def unknown(source: Source, cause: str = "is no kind of file that can be imported") -> InvalidInput:
    return InvalidInput(
        f"{source.name} {cause if source.start else 'is empty'}; give the JSON Lines of `mnemolog "
        "export`, a store of memoose, server-memory, Memento or mnestic, or a CSV of facts, "
        "uncompressed"
    )
