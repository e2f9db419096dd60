"""Four processes share a store while they are killed at random."""

import random
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from mnemolog.commands import Memory
from mnemolog.projections.fulltext.search import stems
from support.ledgers import dataset_of

WORKER = Path(__file__).parent / "support" / "crash_worker.py"
WORKERS = 4
KILLS = 24
WAIT_SECONDS_MAX = 60


class Worker:
    def __init__(self, name, folder):
        self.output, self.errors = folder / f"{name}.out", folder / f"{name}.err"
        with self.output.open("w") as output, self.errors.open("w") as errors:
            command = [sys.executable, "-P", WORKER, name]
            self.process = subprocess.Popen(command, stdout=output, stderr=errors)

    def acknowledged(self):
        return self.output.read_text().split()

    def wait_until_writing(self):
        deadline = time.monotonic() + WAIT_SECONDS_MAX
        while not self.acknowledged():
            assert self.process.poll() is None, self.errors.read_text()
            assert time.monotonic() < deadline, "the store is wedged"
            time.sleep(0.01)

    def kill(self):
        self.process.kill()
        self.process.wait()


def run_and_kill(folder):
    chance = random.Random(9)
    everyone = [Worker(f"w{number}", folder) for number in range(WORKERS)]
    running = list(everyone)
    try:
        for number in range(WORKERS, WORKERS + KILLS):
            place = chance.randrange(WORKERS)
            running[place].wait_until_writing()
            time.sleep(chance.uniform(0, 0.25))
            running[place].kill()
            running[place] = Worker(f"w{number}", folder)
            everyone.append(running[place])
    finally:
        for worker in everyone:
            worker.kill()
    return everyone


def test_every_acknowledged_write_survives_kill_9_exactly_once(tmp_path):
    workers = run_and_kill(tmp_path)

    for worker in workers:
        assert worker.process.returncode == -signal.SIGKILL, worker.errors.read_text()
    memory = Memory()
    assert memory.verify().ok
    graph = memory.get_graph()
    written = Counter(fact.source for fact in graph.facts)
    acknowledged = {name for worker in workers for name in worker.acknowledged()}
    in_flight = {f"{w.output.stem}n{len(w.acknowledged())}" for w in workers}
    assert len(acknowledged) >= KILLS
    assert acknowledged <= written.keys() <= acknowledged | in_flight
    assert set(written.values()) == {1}
    assert sorted(entity.name for entity in graph.entities) == sorted([*written, "hub"])
    assert memory.replay().facts == graph.facts
    for name in written:
        found = memory.recall(f'"written by {name}"', mode="lexical").chunks
        assert [row.text for row in found] == [f"written by {name}"]
    dataset = dataset_of(memory)
    index = dataset.indexes.text(dataset.store.head())
    assert len(index.search(stems("written"), "chunk", range(graph.seq + 1), 10**5)) == len(written)
    # Hits are keyed by address, which would hide a double. Each write has an entity, a fact and
    # a chunk; the hub and the checkpoint are the other two.
    assert index._searcher.num_docs == 3 * len(written) + 2
