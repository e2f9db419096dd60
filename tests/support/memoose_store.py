"""Writes a small store in memoose's layout. An entity's id is its name; times are day numbers."""

import json
import sqlite3

from support.clock import at

START = at("2026-01-01T00:00:00") / 1e6

TABLES = {
    "entity_types": "name description builtin parent source_id aliases",
    "functional_relations": "name declared_at",
    "ontology_sources": "id name format imported_at class_count",
    "entities": "id name type description mentions created_at updated_at",
    "entity_weights": "entity_id frequency feedback",
    "relations": "id source_id target_id name description evidence chunk_id created_at updated_at "
    "superseded superseded_by supersession_reason weight valid_from valid_to "
    "condition advice pitfall succeeded failed abandoned",
    "contradictions": "id first_relation_id second_relation_id reason confidence created_at "
    "resolved_by",
    "chunks": "id text summary source created_at",
    "entity_chunks": "entity_id chunk_id",
    "context_buckets": "id key label member_ids summary summary_stale updated_at",
    "sessions": "id started_at ended_at distilled_at outcome",
    "session_turns": "id session_id role text created_at position",
    "session_context": "id session_id section content confidence created_at retired_at",
    "lessons": "id session_id title text evidence accepted_at entity_id chunk_id",
    "provenance": "id at actor action kind ref_id payload",
}
BY_RULE = "functional relation 'owned_by': newer assertion replaces this one"


def day(number):
    return START + number * 86_400


class MemooseStore:
    def __init__(self, path, without=()):
        """`without` names the tables and columns that an older release lacked."""
        self.path = path
        self.database = sqlite3.connect(path, isolation_level=None)
        self.database.execute("PRAGMA synchronous = OFF")
        self._names = set()
        for table, columns in TABLES.items():
            kept = ", ".join(each for each in columns.split() if each not in without)
            if table not in without:
                self.database.execute(f"CREATE TABLE {table} ({kept})")

    def add(self, table, **values):
        cells = [json.dumps(v) if isinstance(v, list | dict) else v for v in values.values()]
        marks = ", ".join("?" * len(cells))
        self.database.execute(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})", cells)

    def set(self, table, id, **values):
        for column, value in values.items():
            self.database.execute(f"UPDATE {table} SET {column} = ? WHERE id = ?", (value, id))

    def entity(self, name, type="Concept", **values):
        self._names.add(name)
        times = {"created_at": day(0), "updated_at": day(0)}
        self.add("entities", **{"id": name, "name": name, "type": type, **times, **values})

    def fact(self, id, triple, on=1, **values):
        source, name, target = triple.split()
        for end in (source, target):
            if end not in self._names:
                self.entity(end)
        ends = {"source_id": source, "target_id": target}
        times = {"created_at": day(on), "updated_at": day(on)}
        self.add("relations", **{"id": id, "name": name, **ends, **times, **values})

    def supersede(self, old, new, on, reason=BY_RULE):
        marks = {"superseded": 1, "superseded_by": new, "supersession_reason": reason}
        self.set("relations", old, updated_at=day(on), **marks)

    def revive(self, id, on):
        marks = {"superseded": 0, "superseded_by": None, "supersession_reason": None}
        self.set("relations", id, updated_at=day(on), **marks)

    def turn(self, id, session, on, **values):
        said = {"role": "user", "text": f"Turn {id}.", "created_at": day(on)}
        self.add("session_turns", **{"id": id, "session_id": session, **said, **values})

    def log(self, action, ref, on, **payload):
        self.add("provenance", at=day(on), action=action, kind="", ref_id=ref, payload=payload)


def reasons(remarks):
    return {remark.reason: remark.count for remark in remarks}
