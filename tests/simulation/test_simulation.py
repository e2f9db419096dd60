"""The product and the model take the same random operations, and must give the same answers.

To add an operation, give `World` a method for it, and write a rule that hands both sides to
`write`. For a longer run: `SIMULATION_RUNS=1000 pytest tests/simulation`.
"""

import os
import shutil
import tempfile
from datetime import UTC, datetime, timedelta
from itertools import permutations
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from mnemolog.commands import Memory
from mnemolog.ledger.clock import micros_of
from mnemolog.ledger.errors import Conflict, InvalidInput, NotFound

from .model import Commit, Model, Refused, World

RUNS = int(os.environ.get("SIMULATION_RUNS", "30"))
STEPS = 30

# Few of each, so that statements collide. The dates touch, nest, and lie on both sides of START.
START = datetime(2026, 6, 15, 12, tzinfo=UTC)
DATES = ["2024", "2025", "2025-01", "2025-03-01", "2026-06-15", "2026-06-16", "2026-07", "2031"]
WORDS = ["amber", "birch", "coral"]
FACT_FIELDS = (
    *("id", "source", "relation", "target", "description", "all_evidence"),
    *("valid_from", "valid_to", "status", "superseded_by"),
)

one_of = st.sampled_from
names = one_of(["api", "Ana", "Bob", "Cyd", "db", "API", "ana"])
relations = one_of(["owned_by", "owned_by", "owned_by", "uses"])
words = one_of(WORDS)
texts = st.lists(words, min_size=1, max_size=2).map(" ".join)
keys = st.none() | one_of(["plan", "memo"])
sessions = one_of(["morning", "evening"])
dates = st.none() | one_of(DATES)
sides = one_of(["source", "target"])
picks = st.integers(0, 11)
statements = st.fixed_dictionaries(
    {
        "source": one_of(["api", "api", "api", "API", "db", "Ana"]),
        "name": relations,
        "target": one_of(["Ana", "Bob", "Cyd", "ana"]),
        "valid_from": dates,
        "valid_to": one_of([None] * 2 * len(DATES) + DATES),
        "description": one_of(["", *WORDS]),
        "evidence": st.none() | words,
    }
)


def pick(items, number):
    return items[number % len(items)]


def knows(kind, count=1):
    return precondition(lambda self: len(getattr(self.world, kind)) >= count)


class Simulation(RuleBasedStateMachine):
    def __init__(self, parent):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=parent))
        self.clock = START
        self.model = Model()
        self.open()

    @property
    def world(self):
        return self.model.head.world

    def open(self):
        self.memory = Memory(self.folder, model="none", clock=lambda: micros_of(self.clock))

    def write(self, tool, arguments, change):
        """Do one operation on both sides. `change(world, now)` is the model's side.

        Ids are random, so `change` returns the facts and the note that are to get the product's.
        """
        self.clock += timedelta(seconds=1)
        world, now = self.model.draft(), self.model.now(self.clock)
        try:
            stated = change(world, now) or []
        except Refused:
            with pytest.raises((Conflict, InvalidInput, NotFound)):
                self.memory.call(tool, arguments)
        else:
            result = self.memory.call(tool, arguments)
            ids = [*(row["id"] for row in result.get("relations", [])), result.get("note_id")]
            for each, id in zip(stated, filter(None, ids), strict=True):
                assert each.id in (None, id)
                each.id = id
            if result["seq"] > self.model.head.seq:
                if not self.model.head.seq:  # the ledger's first event is a commit of its own
                    self.model.commits.append(Commit(1, now, World()))
                self.model.commits.append(Commit(result["seq"], now, world))
            else:
                valid = self.model.locate(self.clock, None, None)[1]
                assert world.graph(valid, True) == self.world.graph(valid, True)
        self.check_graph()

    # Operations

    @initialize(
        facts=st.lists(statements, min_size=4, max_size=6),
        per=one_of(["source", "source", "target", None]),
    )
    def begin(self, facts, per):
        self.remember_entity("api", "System", "", False)
        if per:
            self.declare_functional("owned_by", per)
        for fact in facts:
            self.remember_facts([fact], fact["evidence"], None)
        if self.rivals():
            self.supersede_rival(-1)

    @rule(
        name=names,
        type=one_of(["Person", "System"]),
        description=one_of(["", *WORDS]),
        retype=st.booleans(),
    )
    def remember_entity(self, name, type, description, retype):
        def change(world, now):
            world.state_entity(name, type, description, retype)

        entity = {"name": name, "type": type, "description": description}
        self.write("remember", {"entities": [entity], "retype": retype}, change)

    @rule(fact=statements)
    def remember_fact(self, fact):
        self.remember_facts([fact], None, None)

    @rule(facts=st.lists(statements, max_size=3), text=texts, key=keys)
    def remember_facts(self, facts, text, key):
        ends = [fact[side] for fact in facts for side in ("source", "target")]

        def change(world, now):
            entities = [world.state_entity(name, "Concept") for name in ends]
            stated = [
                world.state_fact(
                    now,
                    (world.entity(fact["source"]), fact["name"], world.entity(fact["target"])),
                    *(fact[k] for k in ("valid_from", "valid_to", "description", "evidence")),
                )
                for fact in facts
            ]
            return [*stated, world.state_note(text, key, entities + stated)] if text else stated

        entities = [{"name": name, "type": "Concept"} for name in ends]
        arguments = {"entities": entities, "relations": facts, "source_text": text, "note_key": key}
        self.write("remember", arguments, change)

    @rule(name=relations, per=sides)
    def declare_functional(self, name, per):
        self.write(
            "declare_functional_relations",
            {"names": [name], "per": per},
            lambda world, now: world.functional.update({name: per}),
        )

    @knows("facts", 2)
    @rule(pairs=st.lists(st.tuples(picks, picks), min_size=1, max_size=3))
    def supersede(self, pairs):
        for pair in pairs:
            old, new = (pick(self.world.facts, number).id for number in pair)
            self.write(
                "supersede",
                {"old_relation_id": old, "new_relation_id": new, "reason": "it changed"},
                lambda world, now, pair=pair: world.supersede(
                    now, *(pick(world.facts, number) for number in pair)
                ),
            )

    @precondition(lambda self: self.rivals())
    @rule(number=picks)
    def supersede_rival(self, number):
        """Two facts picked blindly are seldom terms of one functional relation."""
        self.supersede([pick(self.rivals(), number)])

    def rivals(self):
        return [
            (i, j)
            for (i, a), (j, b) in permutations(enumerate(self.world.facts), 2)
            if a.shown and b.shown and not a.heir and b in self.world.rivals(a)
        ]

    @knows("entities", 2)
    @rule(first=picks, second=picks)
    def merge(self, first, second):
        known = [entity.names[-1] for entity in self.world.entities]
        keep = known.pop(first % len(known))
        self.merge_names(keep, pick(known, second))

    @knows("facts")
    @rule(number=picks, valid_to=dates, evidence=words, keep_new=st.booleans())
    def restate_under_another_name_and_merge(self, number, valid_to, evidence, keep_new):
        """Blind merges seldom make two facts equal."""
        fact, other = pick(self.world.facts, number), f"alias{self.model.head.seq}"
        if not fact.shown:
            return
        name = fact.source.names[0]
        twin = {"source": other, "name": fact.relation, "target": fact.target.names[0]}
        twin |= {"valid_from": fact.valid_from, "valid_to": valid_to}
        self.remember_facts([twin | {"description": "", "evidence": evidence}], evidence, None)
        if self.world.entity(other):
            self.merge_names(*((other, name) if keep_new else (name, other)))

    def merge_names(self, keep, drop):
        self.write(
            "merge_entities",
            {"keep": keep, "drop": drop},
            lambda world, now: world.merge(world.entity(keep), world.entity(drop)),
        )

    @knows("entities")
    @rule(number=picks)
    def forget_entity(self, number):
        name = pick(self.world.entities, number).names[-1]
        self.write(
            "forget", {"entity": name}, lambda world, now: world.forget_entity(world.entity(name))
        )

    @knows("facts")
    @rule(number=picks)
    def forget_fact(self, number):
        def change(world, now):
            fact = pick(world.facts, number)
            fact.forgotten |= fact.shown

        self.write("forget", {"relation_id": pick(self.world.facts, number).id}, change)

    @knows("notes")
    @rule(number=picks)
    def forget_note(self, number):
        def change(world, now):
            pick(world.notes, number).forgotten = True

        self.write("forget", {"note": pick(self.world.notes, number).id}, change)

    @knows("turns")
    @rule(number=picks)
    def forget_session(self, number):
        session, _ = pick(self.world.turns, number)
        self.write(
            "forget", {"session_id": session}, lambda world, now: world.forget_session(session)
        )

    @knows("facts", 8)  # rarely, or little else would have time to happen
    @rule()
    def forget_dataset(self):
        self.write("forget", {"whole_dataset": True}, lambda world, now: world.forget_everything())

    @rule(session=sessions, text=texts)
    def add_turn(self, session, text):
        self.write(
            "session_add_turn",
            {"session_id": session, "role": "user", "text": text},
            lambda world, now: world.turns.append((session, text)),
        )

    # Accidents

    @rule(days=one_of([1, 0.25, 30, 2000, -1, -400]))
    def move_clock(self, days):
        self.clock += timedelta(days=days)
        self.check_graph()

    @rule(name=one_of(["graph", "sessions", "fulltext"]), reopen=st.booleans())
    def delete_projection(self, name, reopen):
        for folder in self.folder.glob(f"datasets/*/projections/{name}.*"):
            shutil.rmtree(folder)
        if reopen:
            self.open()
        self.check_graph()

    @rule()
    def rebuild(self):
        self.memory.rebuild()
        self.check_graph()

    # Questions

    @rule(data=st.data(), valid_at=dates, word=words | names)
    def ask(self, data, valid_at, word):
        as_of = data.draw(dates | st.integers(1, self.model.head.seq).map("@{}".format))
        self.check_graph(as_of, valid_at)
        self.check_replay(as_of, valid_at)
        for every in (False, True):
            self.check_recall(word, as_of, valid_at, every)

    def teardown(self):
        """Ask about every commit: of the projections as they grew, and then of new ones."""
        for rebuilt in (False, True) if self.model.head.seq else ():
            if rebuilt:
                self.memory.rebuild()
            for number, commit in enumerate(self.model.commits[1:]):
                as_of, valid_at = f"@{commit.seq}", pick([None, *DATES], number)
                self.check_graph(as_of, valid_at)
                self.check_recall(pick([*WORDS, "Ana"], number), as_of, valid_at, number % 3 == 0)
                if not rebuilt:
                    self.check_replay(as_of, None)
            for word in WORDS:
                self.check_recall(word, None, None, False)
        shutil.rmtree(self.folder)

    def check_graph(self, as_of=None, valid_at=None):
        commit, valid = self.model.locate(self.clock, as_of, valid_at)
        for every in (False, True):
            got = self.memory.get_graph(as_of=as_of, valid_at=valid_at, include_superseded=every)
            entities = [(e.name, sorted(e.aliases), e.type, e.description) for e in got.entities]
            facts = [{name: getattr(row, name) for name in FACT_FIELDS} for row in got.facts]
            assert got.seq == commit.seq
            assert (entities, facts) == commit.world.graph(valid, every)

    def check_replay(self, as_of, valid_at):
        question = {"as_of": as_of, "valid_at": valid_at, "include_superseded": True}
        replayed = self.memory.call("replay", question)
        del replayed["head"]
        assert replayed == self.memory.call("get_graph", question)

    def check_recall(self, word, as_of, valid_at, every):
        commit, valid = self.model.locate(self.clock, as_of, valid_at)
        got = self.memory.recall(
            word,
            mode="lexical",
            limit=500,
            as_of=as_of,
            valid_at=valid_at,
            include_superseded=every,
        )
        assert (
            sorted(row.name for row in got.entities),
            sorted(row.id for row in got.facts),
            sorted((row.note_id, row.text, row.stale) for row in got.chunks),
            sorted((row.session_id, row.text) for row in got.session_turns),
        ) == commit.world.search(word, valid, every)


def test_live_and_rebuilt_projections_and_replay_agree_with_the_model(tmp_path):
    run_state_machine_as_test(
        lambda: Simulation(tmp_path),
        settings=settings(
            max_examples=RUNS,
            stateful_step_count=STEPS,
            derandomize=True,
            database=None,
            deadline=None,
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
        ),
    )
