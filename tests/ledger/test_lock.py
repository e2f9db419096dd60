"""The lock, between real processes and threads. Tests assert on order, never on time."""

import fcntl
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from mnemolog.ledger.errors import Busy
from mnemolog.ledger.lock import Lock
from support.ledgers import dataset_of

WAIT_SECONDS_MAX = 30

HOLDER = """
import sys
from mnemolog.ledger.lock import Lock
with getattr(Lock(sys.argv[1]), sys.argv[2])():
    print("held", flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "lock"


@contextmanager
def held_elsewhere(path, mode):
    """By a process that lets go when its stdin closes."""
    command = [sys.executable, "-c", HOLDER, path, mode]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"held\n"
        yield process


def can_take(path, mode):
    try:
        with getattr(Lock(path, wait_seconds=0.02), mode)():
            return True
    except Busy:
        return False


def wait_for_somebody_to_queue(path):
    deadline = time.monotonic() + WAIT_SECONDS_MAX
    while time.monotonic() < deadline:
        with path.with_name(path.name + ".turnstile").open() as turnstile:
            try:
                fcntl.flock(turnstile, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return
        time.sleep(0.005)
    pytest.fail("nobody queued")


@pytest.mark.parametrize("held", ["shared", "exclusive"])
def test_only_readers_share(path, held):
    with held_elsewhere(path, held):
        assert can_take(path, "shared") == (held == "shared")
        assert not can_take(path, "exclusive")
    assert can_take(path, "exclusive")


def test_a_dead_holder_lets_go(path):
    with held_elsewhere(path, "exclusive") as holder:
        assert not can_take(path, "shared")
        holder.kill()
        holder.wait()
        assert can_take(path, "exclusive")


def test_threads_take_turns(path):
    steps = []

    def work(number):
        with Lock(path).exclusive():
            steps.append(number)
            time.sleep(0.001)
            steps.append(number)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(40)))
    assert steps[::2] == steps[1::2] and len(steps) == 80


def test_a_holder_may_enter_again_and_still_holds_afterwards(path):
    with ThreadPoolExecutor(1) as other, Lock(path).exclusive():
        with Lock(path).shared():
            pass
        assert not other.submit(can_take, path, "shared").result()


def test_an_exception_releases_the_lock(path):
    with pytest.raises(KeyError), Lock(path).exclusive():
        raise KeyError
    with ThreadPoolExecutor(1) as other:
        assert other.submit(can_take, path, "exclusive").result()


def test_a_waiting_writer_goes_before_a_later_reader(path):
    command = [sys.executable, "-c", HOLDER, path, "exclusive"]
    with (
        held_elsewhere(path, "shared") as reader,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer,
    ):
        wait_for_somebody_to_queue(path)
        overtook = can_take(path, "shared")
        reader.stdin.close()
        assert writer.stdout.readline() == b"held\n"
    assert not overtook
    assert can_take(path, "shared")


def test_a_long_read_lets_a_writer_in_and_does_not_see_it(memory):
    first = memory.remember(entities=[{"name": "first", "type": "System"}])
    store, deadline = dataset_of(memory).store, time.monotonic() + WAIT_SECONDS_MAX
    with ThreadPoolExecutor(1) as pool, store.reading() as snapshot:
        write = pool.submit(memory.forget, entity="first")
        while not write.done():
            assert time.monotonic() < deadline, "the writer never got in"
            assert list(snapshot.state.graph.changes(first.entities[0].id)) == [first.seq]
        assert write.result().seq == first.seq + 1
        assert snapshot.state.at(first.seq).graph.entity(first.entities[0].id).name == "first"
