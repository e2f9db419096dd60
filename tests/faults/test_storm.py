"""Processes write, recall, rebuild and erase in one store while they are killed at random."""

import os
import random
import signal
import time
from collections import Counter
from itertools import count

from mnemolog.commands import Memory
from mnemolog.projections.fulltext.search import stems
from support.bulk_model import WordEmbedder, memory_with
from support.children import fork, kill
from support.facts import tell
from support.ledgers import dataset_of, records_of
from support.traces import traces

QUICK, LONG = (4, 24), (8, 1_000)
"""Processes, and kills."""

PAUSE_SECONDS_MAX = 0.2
KILLS_PER_WRITE_MAX = 8
KILLS_PER_LULL = 200
"""The killing stops until long work has been seen through, which shows that it still can be."""

WEDGED_SECONDS = 120
LIFE_SECONDS_MAX = 3_600


class Journal:
    """What the workers have begun and been told. A line is one write, so a kill cannot tear it."""

    def __init__(self, path):
        self._path = path
        path.touch()

    def note(self, what, name):
        descriptor = os.open(self._path, os.O_WRONLY | os.O_APPEND)
        os.write(descriptor, f"{what} {name}\n".encode())
        os.close(descriptor)

    def __getitem__(self, what):
        lines = (line.partition(" ") for line in self._path.read_text().splitlines())
        return {name for kind, _, name in lines if kind == what}


def secret_of(name):
    return f"zq{name}qz"


def found_by_text(memory, name):
    return [row.text for row in memory.recall(f'"written by {name}"', mode="lexical").chunks]


def work(journal, worker, embedder):
    memory, chance = memory_with(embedder), random.Random(worker)
    for number in count():
        name, roll = f"w{worker}n{number}", chance.random()
        journal.note("writing", name)
        tell(memory, f"{name}:System --depends_on--> hub:System", source_text=f"written by {name}")
        journal.note("written", name)
        if roll < 0.05:
            journal.note("rebuilding", name)
            memory.rebuild()
            journal.note("rebuilt", name)
        elif roll < 0.12:
            memory.remember(source_text=f"the key is {secret_of(name)}")
            if roll < 0.08:
                memory.recall(secret_of(name))
            journal.note("erasing", name)
            assert memory.erase(text=secret_of(name), yes=True).erased
            journal.note("erased", name)
        elif roll < 0.8:
            assert found_by_text(memory, name) == [f"written by {name}"]
            assert roll < 0.5 or memory.recall(f"written by {name}").chunks
            journal.note("recalled", name)


def storm(journal, embedder, processes, kills):
    chance, numbers = random.Random(9), count()

    def start():
        worker = next(numbers)
        return fork(lambda: work(journal, worker, embedder), LIFE_SECONDS_MAX)

    running, seen = [start() for _ in range(processes)], Counter()
    try:
        for number in range(1, kills + 1):
            time.sleep(chance.uniform(0, PAUSE_SECONDS_MAX))
            victim = running.pop(chance.randrange(processes))
            assert kill(victim) == -signal.SIGKILL, "a worker failed by itself: see stderr"
            running.append(start())
            if number % KILLS_PER_WRITE_MAX == 0:
                seen["written"] = wait_for_more(journal, "written", seen["written"])
            if number % KILLS_PER_LULL == 0 or number == kills:
                for kind in ("recalled", "rebuilt", "erased"):
                    seen[kind] = wait_for_more(journal, kind, seen[kind])
    finally:
        ends = {kill(pid) for pid in running}
    assert ends == {-signal.SIGKILL}, "a worker failed by itself: see stderr"


def wait_for_more(journal, kind, seen):
    deadline = time.monotonic() + WEDGED_SECONDS
    while len(journal[kind]) == seen:
        assert time.monotonic() < deadline, "the store is wedged"
        time.sleep(0.05)
    return len(journal[kind])


def test_every_acknowledged_write_and_erasure_survives_exactly_once(tmp_path, data_dir, long):
    journal, embedder = Journal(tmp_path / "journal"), WordEmbedder()
    warm = memory_with(embedder, tmp_path / "warm")
    warm.remember(source_text="imports what the workers need")
    warm.recall("workers")

    storm(journal, embedder, *(LONG if long else QUICK))

    memory = memory_with(embedder)
    assert memory.verify().ok
    graph = memory.get_graph()
    stored = Counter(fact.source for fact in graph.facts)
    assert journal["written"] <= stored.keys() <= journal["writing"]
    assert set(stored.values()) == {1}
    assert sorted(entity.name for entity in graph.entities) == sorted([*stored, "hub"])
    assert memory.replay().facts == graph.facts
    assert memory.index().pending == 0
    for name in stored:
        assert found_by_text(Memory(), name) == [f"written by {name}"]
    dataset = dataset_of(memory)
    index = dataset.indexes.text(dataset.store.head())
    # Hits are keyed by address, which would hide a double.
    assert index._searcher.doc_freq("tags", "fact") == len(stored)
    assert len(index.search(stems("written"), "chunk", range(graph.seq + 1), 10**5)) == len(stored)
    readable = str(records_of(memory))
    gone = {name for name in journal["erasing"] if secret_of(name) not in readable}
    assert journal["erased"] <= gone
    for name in gone:
        assert traces(data_dir, secret_of(name)) == []
    kinds = ("writing", "written", "recalled", "rebuilding", "rebuilt", "erasing", "erased")
    counts = {kind: len(journal[kind]) for kind in kinds}
    print(counts | {"stored": len(stored), "gone": len(gone), "events": graph.seq})
