"""Two replicas write at random, go offline and sync, and end as the naive model says."""

import random
import re
from collections import Counter
from contextlib import suppress
from itertools import count

from mnemolog.commands.erasure.targets import entity_target
from mnemolog.commands.sharing.outbox import Outbox
from mnemolog.ledger.errors import Conflict, InvalidInput, NotFound
from support.clock import Clock
from support.ledgers import dataset_of, records_of
from support.replicas import pair
from support.traces import traces

from .replica_model import Model, Write

STEPS = 60
KINDS = {
    "describe": 5,
    "note": 4,
    "fact": 6,
    "merge": 2,
    "forget": 2,
    "forget_note": 1,
    "forget_all": 0.3,
    "undo": 3,
    "erase": 1.5,
}


class Run:
    def __init__(self, seed, url, folder):
        self.random, self.folder, self.numbers = random.Random(seed), folder, count(100)
        self.machines = pair(url, folder, Clock())
        self.names = [self.word("name") for _ in range(4)]
        self.writes, self.erased, self.queued = [], [], set()

    def word(self, stem):
        return f"{stem}{next(self.numbers)}zq"

    def step(self):
        machine, luck = self.random.choice(self.machines), self.random.random()
        if luck < 0.15:
            machine.reconnect() if machine.is_offline else machine.disconnect()
        elif luck < 0.2 and not machine.is_offline:
            machine.sync()
        else:
            [kind] = self.random.choices([*KINDS], [*KINDS.values()])
            with suppress(Conflict, InvalidInput, NotFound):  # and so never acknowledged
                self.erase(machine) if kind == "erase" else self.write(machine, kind)

    def write(self, machine, kind):
        (one, other), key = self.random.sample(self.names, 2), self.random.choice("kl")
        text, undoes = self.word("text"), None
        if not machine.is_offline:
            machine.get_graph()  # so that the only commit to come is this write's
        ends = {record.envelope.commit: record.seq for record in records_of(machine)}
        if kind == "undo":
            undoable = [w for w in self.writes if w.commit in ends and w.kind != "erase"]
            if not undoable:
                return
            undoes = self.random.choice(undoable[-3:])
            since = self.writes[self.writes.index(undoes) + 1 :]
            if "forget" in undoes.kind and any("forget" in write.kind for write in since):
                return  # the model knows things by name, and would take two namesakes for one
        typed = [{"name": name, "type": "System"} for name in (one, other)]
        link = {"source": one, "name": "calls", "target": other, "evidence": text}
        names, tool, arguments = {
            "describe": ((one,), "remember", {"entities": [typed[0] | {"description": text}]}),
            "note": ((key,), "remember", {"note_key": key, "source_text": text}),
            "fact": ((one, other), "remember", {"entities": typed, "relations": [link]}),
            "merge": ((one, other), "merge_entities", {"keep": one, "drop": other}),
            "forget": ((one,), "forget", {"entity": one}),
            "forget_note": ((key,), "forget", {"note": key}),
            "forget_all": ((), "forget", {"whole_dataset": True}),
            "undo": ((), "undo", {"seq": undoes and ends[undoes.commit]}),
        }[kind]
        reply = machine.call(tool, arguments)
        if reply.get("queued"):
            commit = re.search(r"waits as (\w+)", reply["warnings"][-1])[1]
            self.queued.add(commit)
        elif (commit := records_of(machine)[-1].envelope.commit) in ends:
            return
        self.writes.append(Write(kind, names, text, commit, undoes))

    def erase(self, machine):
        """An erased name is never used again, so that any trace of it is a fault."""
        if machine.is_offline:
            return
        name, store = self.random.choice(self.names), dataset_of(machine).store
        if name not in [row.name for row in machine.get_graph().entities]:
            return
        with store.reading() as snapshot:  # with every name that it has been merged with
            names = sorted(entity_target(snapshot.state, name).names)
        by = "entity" if len(names) > 1 else self.random.choice(["entity", "text"])
        refused = {each.id for each in Outbox(store).all()}
        receipt = machine.erase(**{by: name}, yes=True).datasets[0].receipt
        for write in self.writes:
            write.redacted |= write.commit in refused and not set(names).isdisjoint(write.names)
        commit = records_of(machine)[receipt - 1].envelope.commit
        self.writes += [Write("erase", (each,), "", commit) for each in names]
        self.names = [self.word("name") if each in names else each for each in self.names]
        self.erased += names

    def settle(self):
        for machine in self.random.sample(self.machines, 2):
            if machine.is_offline:
                machine.reconnect()
            machine.sync()
        return {row.id: row for machine in self.machines for row in machine.sync().refused}

    def check(self):
        reports, (a, b) = self.settle(), self.machines
        checks = a.verify(), b.verify()
        assert all(check.ok for check in checks) and checks[0].head == checks[1].head
        assert a.get_graph().facts == b.get_graph().facts
        for name in self.erased:
            assert traces(self.folder, name) == []
        landed = {record.envelope.commit for record in records_of(a)}
        for place, write in enumerate(self.writes):
            if write.commit in reports:
                self.check_report(place, reports[write.commit])
            elif write.commit not in landed and not write.redacted:
                # These change nothing if they have been done already. Each other write is news.
                assert write.kind in ("forget", "forget_note", "forget_all", "merge", "undo")
        standing = [w for w in self.writes if w.commit in landed and w.commit not in reports]
        self.check_state(a, Model.of(standing))
        stored = self.queued & landed - reports.keys()
        return Counter(
            stored=len(stored),
            overruled=sum(row.overruled for row in reports.values()),
            erased=len(self.erased),
            **Counter(write.kind for write in standing if write.kind in ("merge", "undo")),
        )

    def check_report(self, place, row):
        """Only a write that has waited is dropped, and it is overruled only by a later one."""
        assert row.id in self.queued
        if row.overruled:
            later = {write.commit for write in self.writes[place + 1 :]}
            records = records_of(self.machines[0])
            for seq in re.findall(r"@(\d+)", row.refusal):
                assert records[int(seq) - 1].envelope.commit in later

    def check_state(self, machine, model):
        graph = machine.get_graph()
        assert {(row.source, row.target) for row in graph.facts} == model.edges()
        shown = {row.name: row for row in graph.entities}
        assert shown.keys() >= {model.root(name) for name in (*model.descriptions, *model.kept)}
        for name, row in shown.items():
            assert {name, *row.aliases} == model.family(name) and model.root(name) == name
            assert row.description in model.possible_descriptions(name)
        with dataset_of(machine).store.reading() as snapshot:
            notes = list(snapshot.state.graph.notes())
        assert {note.key: note.text for note in notes} == model.notes


def simulate(seed, url, folder):
    run = Run(seed, f"{url}/team{seed}", folder / str(seed))
    for _ in range(STEPS):
        run.step()
    try:
        return run.check()
    except AssertionError as error:
        error.add_note("\n".join([f"seed {seed}:", *map(str, run.writes)]))
        raise


def test_two_replicas_that_write_offline_end_as_if_in_the_order_of_authoring(
    nats_server, tmp_path, long, request
):
    seen, first = Counter(), request.config.getoption("--seed")
    for seed in range(first, first + (100 if long else 4)):
        seen += simulate(seed, nats_server.url, tmp_path)
    assert seen.keys() == {"stored", "overruled", "erased", "merge", "undo"}
