"""This module checks memoose's rows, and tracks what each has become in the dataset."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from ....ledger.errors import InvalidInput
from ....ledger.events import Id
from ....projections.graph.rows import Edge, Entity
from ..plan import ImportPlan, Key, Skip, Stage
from . import tables
from .forgotten import Forgotten
from .tables import Action, Record

R = TypeVar("R", bound=Record)

DANGLING = "it refers to something that is no longer in the store"
GONE_HERE = "it refers to something that was skipped, or has been forgotten here"


class MemooseStore:
    """The store keeps by id the tables that others refer to, and reads the rest when needed."""

    def __init__(self, copy: Path, plan: ImportPlan) -> None:
        self._copy, self.plan = copy, plan
        self.entities = {row.id: row for row in self.rows(tables.Entity)}
        self.relations = {row.id: row for row in self.rows(tables.Relation)}
        self.chunks = {row.id: row for row in self.rows(tables.Chunk)}
        self.sessions = {row.id: row for row in self.rows(tables.Session)}
        self.contradictions = {row.id: row for row in self.rows(tables.Contradiction)}
        self.functional = {row.name: row for row in self.rows(tables.FunctionalRelation)}
        self.lessons = list(self.rows(tables.Lesson))
        self.lesson_chunks = {row.chunk_id for row in self.lessons}
        self.actions = defaultdict[str, list[Action]](list)
        for action in self.rows(Action):
            self.actions[action.action].append(action)
        self._merged_into = {row.said("dropped"): row.ref_id for row in self.merges}
        self.forgotten = Forgotten(self.actions, self.entities.keys() | self.relations.keys())

    @property
    def merges(self) -> list[Action]:
        return self.actions["merge_entities"]

    def rows(self, model: type[R]) -> Iterator[R]:
        """Oldest first. One bad row must not hold back the rest, so it is reported."""
        for values in self._values(model):
            where = f"{model.table} row {values['row']}"
            if any(isinstance(each, str) and "\ufffd" in each for each in values.values()):
                self.plan.change("text that is not valid UTF-8 holds U+FFFD", where)
            try:
                parsed = {k: json.loads(values[k]) for k in tables.JSON_COLUMNS if k in values}
                yield model.model_validate(self.plan.masked(values | parsed, where))
            except ValidationError as error:
                first = error.errors()[0]
                self.plan.skip("the row is not valid", where, f"{first['loc'][0]}: {first['msg']}")
            except (ValueError, TypeError, RecursionError):
                self.plan.skip("the row is not valid", where, "its JSON cannot be read")
            except InvalidInput:
                self.plan.skip("the row is not valid", where, "a value is too large")

    def _values(self, model: type[Record]) -> Iterator[dict[str, Any]]:
        with closing(sqlite3.connect(self._copy)) as database:
            database.text_factory = partial(str, encoding="utf-8", errors="replace")
            present = {each[1] for each in database.execute(f"PRAGMA table_info({model.table})")}
            if not present:  # an older release had no such table
                return
            fields = {name: field for name, field in model.model_fields.items() if name != "row"}
            for name, field in fields.items():
                if field.is_required() and name not in present:
                    cause = f"it has no column {name}, so memoose did not write it; check the path"
                    raise self.plan.refusal(f"table {model.table}", cause)
            columns = [name for name in fields if name in present]
            for values in database.execute(
                f"SELECT rowid, {', '.join(columns)} FROM {model.table} "
                f"WHERE {model.condition_sql} ORDER BY rowid"
            ):
                named = zip(("row", *columns), values, strict=True)
                yield {name: value for name, value in named if value is not None}

    def entity(self, id: str | None) -> tables.Entity | None:
        """After merges, which leave the dropped id behind in turns, lessons and dismissals."""
        for _ in range(len(self._merged_into)):
            if id in self.entities or id not in self._merged_into:
                break
            id = self._merged_into[id or ""]
        return self.entities.get(id or "")


def subject_of(stage: Stage, ref: Key) -> Id:
    subject = stage.subject(ref)
    if subject is None:
        raise Skip(GONE_HERE)
    return subject


def entity_of(stage: Stage, row: tables.Entity) -> Entity:
    entity = stage.draft.graph.entity(subject_of(stage, row.ref))
    if entity is None:
        raise Skip(GONE_HERE)
    return entity


def edge_of(stage: Stage, row: tables.Relation) -> Edge:
    edge = stage.draft.graph.edge(subject_of(stage, row.ref))
    if edge is None:
        raise Skip(GONE_HERE)
    return edge
