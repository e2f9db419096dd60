"""Runs one operation on the product and on the model, and compares their answers."""

import shutil
import tempfile
from collections import Counter
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis.stateful import RuleBasedStateMachine

from mnemolog.commands import Memory
from mnemolog.ledger.clock import micros_of
from mnemolog.ledger.errors import Conflict, InvalidInput, NotFound

from . import erasure, sessions, upkeep
from .facts import OWN_TYPES
from .model import Commit, Model
from .model_types import Contradiction, Entry, Fact, Note, Observation, Refused
from .values import DATES, START, WORDS, pick

FACT_FIELDS = (
    *("id", "source", "relation", "target", "description", "earlier_descriptions"),
    *("all_evidence", "advice"),
    *("valid_from", "valid_to", "status", "superseded_by", "contested"),
    *("confidence", "decayed_confidence"),
)
MADE_BY = {
    Fact: "fact_asserted.v1",
    Note: "note_written.v1",
    Observation: "observation_added.v1",
    Contradiction: "contradiction_marked.v1",
    Entry: "context_added.v1",
}


class Machine(RuleBasedStateMachine):
    def __init__(self, parent):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=parent))
        self.clock = START
        self.model = Model()
        self.world = self.model.world
        self.open()

    def open(self):
        self.memory = Memory(self.folder, model="none", clock=lambda: micros_of(self.clock))

    def tick(self):
        self.clock += timedelta(seconds=1)
        return self.model.now(self.clock)

    def write(self, tool, arguments, change):
        """`change(world, now)` is the model's side. Returns both results, unless both refuse."""
        now, before = self.tick(), self.model.head.seq
        try:
            expected = change(self.world, now)
        except Refused:
            self.model.start_again()
            with pytest.raises((Conflict, InvalidInput, NotFound)):
                self.memory.call(tool, arguments)
            return None
        result, steps = self.memory.call(tool, arguments), self.world.steps
        assert (result["seq"] > before) == bool(steps)
        if steps:
            if not before:  # the ledger's first event is a commit of its own
                self.model.commits.append(Commit(1, now))
            self.adopt_ids([step.made for step in steps], before)
            self.model.commit(Commit(result["seq"], now, steps))
        self.check_graph()
        return expected, result

    def adopt_ids(self, made, since):
        """Ids are random, so the model takes the product's for what later operations name."""
        if not any(type(thing) in MADE_BY for thing in made):
            return
        events = self.memory.log(since=f"@{since}" if since else None).events[::-1]
        for kind, tag in MADE_BY.items():
            things = [thing for thing in made if type(thing) is kind]
            making = [event for event in events if event.type == tag]
            for thing, event in zip(things, making, strict=bool(things)):
                thing.id = event.seq if kind is Entry else event.ref_id

    def teardown(self):
        """Ask about every commit: of the projections as they grew, and then of new ones."""
        for rebuilt in (False, True) if self.model.head.seq else ():
            if rebuilt:
                self.memory.rebuild()
            for number, commit in enumerate(self.model.commits[1:]):
                as_of, valid_at = f"@{commit.seq}", pick([None, *DATES], number)
                self.check_graph(as_of, valid_at)
                self.check_recall(pick([*WORDS, "Ana"], number), as_of, valid_at, number % 3 == 0)
                if number % 4 == 0:
                    self.check_sessions(as_of)
                if not rebuilt:
                    self.check_replay(as_of, None)
            self.check_sessions()
            self.check_upkeep()
            for word in WORDS:
                self.check_recall(word, None, None, False)
        shutil.rmtree(self.folder)

    def check_graph(self, as_of=None, valid_at=None):
        commit, now, valid = self.model.locate(self.clock, as_of, valid_at)
        for every in (False, True):
            got = self.memory.get_graph(as_of=as_of, valid_at=valid_at, include_superseded=every)
            entities = [
                (
                    e.name,
                    sorted(e.aliases),
                    e.type,
                    e.description,
                    e.mentions,
                    [(o.id, o.text) for o in e.observations],
                )
                for e in got.entities
            ]
            facts = [{name: getattr(row, name) for name in FACT_FIELDS} for row in got.facts]
            assert got.seq == commit.seq
            got_rows, expected = (entities, facts), commit.world.graph(now, valid, every)
            if names := self.model.erased_since(commit):
                said = {name.lower() for row in entities for name in (row[0], *row[1])}
                assert names.isdisjoint(said)
                got_rows, expected = (
                    erasure.censored(rows, commit.world, self.world.erased, valid, every)
                    for rows in (got_rows, expected)
                )
            assert got_rows == expected

    def check_replay(self, as_of, valid_at):
        question = {"as_of": as_of, "valid_at": valid_at, "include_superseded": True}
        replayed = self.memory.call("replay", question)
        for key in ("head", "notes", "rules", "lessons"):
            del replayed[key]
        assert replayed == self.memory.call("get_graph", question)

    def check_recall(self, word, as_of, valid_at, every):
        commit, _, valid = self.model.locate(self.clock, as_of, valid_at)
        if names := self.model.erased_since(commit):
            for name in names:
                got = self.memory.recall(name, mode="lexical", as_of=as_of, include_superseded=True)
                assert got.entities == got.facts == []
            return
        got = self.memory.recall(
            word,
            mode="lexical",
            limit=500,
            as_of=as_of,
            valid_at=valid_at,
            include_superseded=every,
        )
        result = (
            sorted(row.name for row in got.entities),
            sorted(row.id for row in got.facts),
            sorted((row.note_id, row.text, row.stale) for row in got.chunks),
            sorted((row.session_id, row.text) for row in got.session_turns),
        )
        expected = commit.world.search(word, valid, every)
        assert result == expected

    def check_sessions(self, as_of=None):
        commit, now, _ = self.model.locate(self.clock, as_of, None)
        if self.model.erased_since(commit):
            return
        listed = self.memory.list_sessions(as_of=as_of).sessions
        assert [
            (
                (row.id, bool(row.ended_at), row.outcome, bool(row.distilled_at)),
                [turn.text for turn in got.turns],
                [(entry.section, entry.content, entry.confidence) for entry in got.context],
                [step.name for step in got.trace],
            )
            for row in listed
            for got in [self.memory.session_get(session_id=row.id, as_of=as_of)]
        ] == sessions.contents(commit.world)
        if listed:
            got = self.memory.session_timeline(session_id=listed[0].id, as_of=as_of).prior_lessons
            assert sorted((row.title, row.text) for row in got) == sessions.lessons(commit.world)
        for step in (each for each in commit.world.entities if each.type == "Procedure"):
            got = self.memory.call(
                "guidance", {"procedure": step.names[0], "per_hop": 100, "as_of": as_of}
            )
            assert sorted(
                (row["hop"], row["id"], sorted(Counter(row["outcomes"]).elements()))
                for row in got["transitions"]
            ) == sessions.guidance(commit.world, now, step)

    def check_upkeep(self):
        world, now = self.world, self.model.now(self.clock)
        got = self.memory.contradiction_candidates().open_contradictions
        assert sorted((row.id, row.reason) for row in got) == sorted(
            (c.id, c.reason) for c in world.open_contradictions(now)
        )
        got = self.memory.global_context().buckets
        assert {row.label: (row.summary, row.stale) for row in got} == upkeep.buckets(world, now)
        got = self.memory.describe_ontology().entity_types
        own = {row.name: (row.description, row.parent) for row in got if row.name in OWN_TYPES}
        assert own == {each.name: each.value for each in world.types}
