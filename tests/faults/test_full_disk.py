"""Work runs out of room, at one limit after another, and then gets room again.

A limit on the size of files works anywhere. A disk that is really full needs a small file system
to spare: name an empty folder on one in FULL_DISK_FOLDER, and it is used as well.
"""

import os
import resource
import shutil
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from mnemolog.ledger.errors import StorageFailed
from support import fault_workloads
from support.children import fork, wait
from support.cli import mnemolog
from support.facts import triples
from support.fault_workloads import OLD_FACT, SECRET
from support.ledgers import dataset_of
from support.traces import traces

PAGE_BYTES = 4096
ROOM_BYTES_MAX = 4 << 20
SMALL_DISK = os.environ.get("FULL_DISK_FOLDER")


@contextmanager
def size_limit(room, data_dir):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@contextmanager
def full_disk(room, data_dir):
    ballast, free = data_dir.with_name("ballast"), shutil.disk_usage(data_dir).free
    assert free <= 16 * ROOM_BYTES_MAX, "FULL_DISK_FOLDER is not on a small file system"
    try:
        ballast.write_bytes(bytes(free - room))
        yield
    finally:
        ballast.unlink()


@pytest.fixture(params=[size_limit, full_disk] if SMALL_DISK else [size_limit])
def squeezed(request):
    return request.param


@pytest.fixture
def data_dir(data_dir, squeezed, monkeypatch):
    if squeezed is full_disk:
        data_dir = Path(SMALL_DISK) / "data"
        monkeypatch.setenv("MNEMOLOG_DATA_DIR", str(data_dir))
    yield data_dir
    shutil.rmtree(data_dir, ignore_errors=True)


def in_a_child(work):
    """A limit would hit pytest's own files too, and a SIGBUS would end the run."""
    assert wait(fork(work)) == 0, "see stderr"


def refusal_of(scene, squeezed, room, data_dir):
    """The message, or nothing if the work was done. The same process then carries on."""
    told = Path.home() / "told"

    def work():
        memory, message = fault_workloads.opened(), ""
        with squeezed(room, data_dir):
            try:
                scene.act(memory)
            except StorageFailed as error:
                message = str(error)
        if message and "will finish it" not in message:
            assert not scene.stored(memory), f"stored, and yet: {message}"
        scene.check(memory, not message)
        told.write_text(message)

    in_a_child(work)
    return told.read_text()


def rooms(long):
    if long:
        return [0, 100, 1_000, *range(PAGE_BYTES, ROOM_BYTES_MAX, PAGE_BYTES)]
    return [0, 6 * PAGE_BYTES, 14 * PAGE_BYTES, ROOM_BYTES_MAX]


@pytest.mark.usefixtures("with_graphs")
@pytest.mark.parametrize(
    "kind",
    [
        *(
            fault_workloads.FirstWrite,
            fault_workloads.Append,
            fault_workloads.CatchUp,
            fault_workloads.FirstIndex,
            fault_workloads.Rebuild,
        ),
        *(fault_workloads.Sync, fault_workloads.Erasure, fault_workloads.TranscriptErasure),
    ],
)
def test_it_is_refused_clearly_and_nothing_is_lost(kind, squeezed, data_dir, tmp_path, long):
    scene, refusals = kind(), []
    stage = fault_workloads.Stage(scene, data_dir, tmp_path / "spare")
    for room in rooms(long):
        stage.reset()
        refusals.append(refusal_of(scene, squeezed, room, data_dir))
        if refusals[-3:] == [""] * 3:
            break
    print(kind.__name__, len(refusals), "limits,", sum(map(bool, refusals)), "refusals")
    assert refusals[0] and not refusals[-1]
    assert all("space" in message for message in refusals if message)


def test_with_no_room_at_all_reads_work_and_the_verb_explains(squeezed, data_dir):
    fault_workloads.DatasetView().prepare(fault_workloads.opened())

    def work():
        memory = fault_workloads.opened()
        with squeezed(0, data_dir):
            refused = mnemolog("--json remember --text", "more " * 9_000)
            assert OLD_FACT in triples(memory.recall("what does billing use").facts)
            assert memory.verify().ok and memory.history().events
        assert refused.code == 1 and "storage_failed" in refused.out + refused.err
        assert "Traceback" not in refused.err

    in_a_child(work)


def test_with_no_room_a_wide_read_gives_its_first_page(squeezed, data_dir):
    memory = fault_workloads.opened()
    memory.remember(entities=[{"name": f"service {n}", "type": "System"} for n in range(9)])

    def work():
        with squeezed(0, data_dir):
            page = memory.get_graph(max_bytes=512)
        assert page.entities and page.truncated and page.continuation is None
        assert "cannot be continued" in page.warnings[0]

    in_a_child(work)


def test_a_stuck_erasure_shows_nothing_and_spares_other_datasets(squeezed, data_dir, monkeypatch):
    memory = fault_workloads.opened()
    memory.remember(source_text=f"the key is {SECRET}")
    memory.remember(source_text="tea", dataset="other")
    with monkeypatch.context() as patched, suppress(ZeroDivisionError):
        patched.setattr("mnemolog.commands.erasure.purge._replace_log", lambda *_: 1 / 0)
        memory.erase(text=SECRET, yes=True)

    def work():
        with squeezed(0, data_dir):
            assert fault_workloads.opened().log(dataset="other").events
            with pytest.raises(StorageFailed, match="the next command will finish it"):
                fault_workloads.opened().log()

    in_a_child(work)
    assert memory.verify().ok and traces(data_dir, SECRET) == []


def test_an_erasure_with_no_room_for_its_receipt_leaves_the_dataset_open(data_dir):
    fault_workloads.opened().remember(source_text=f"the key is {SECRET}")

    def work():
        with size_limit(PAGE_BYTES, data_dir):
            with pytest.raises(StorageFailed):
                fault_workloads.opened().erase(text=SECRET, yes=True)
            assert SECRET in str(fault_workloads.opened().log())

    in_a_child(work)


def test_erase_finds_what_a_refused_write_left_in_free_pages(squeezed, data_dir):
    memory = fault_workloads.opened()
    fault_workloads.DatasetView().prepare(memory)
    size = (dataset_of(memory).store.ledger / "data.mdb").stat().st_size

    def work():
        with squeezed(size + 8 * PAGE_BYTES, data_dir), pytest.raises(StorageFailed):
            memory.remember(source_text=f"{SECRET.upper()} " * 8_000)

    in_a_child(work)
    assert traces(data_dir, SECRET)
    assert memory.erase(text=SECRET, yes=True).field_count == 0
    assert traces(data_dir, SECRET) == [] and memory.verify().ok
