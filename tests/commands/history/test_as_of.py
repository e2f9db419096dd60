"""The two clocks, through `get_graph`, `replay`, `diff` and `log`."""

import shutil

import pytest

from mnemolog.ledger.errors import InvalidInput, NotFound
from support.facts import tell, triples


@pytest.fixture
def handover(memory, clock):
    """In January we learn that Ana owns the api; in June, that Bob took over in mid-March."""
    clock.set("2026-01-10T09:00")
    memory.declare_functional_relations(names=["owned_by"])  # @2
    tell(memory, "api:System --owned_by--> Ana:Person", valid_from="2025")  # @3 to @5
    clock.set("2026-06-10T09:00")
    tell(memory, "api --owned_by--> Bob:Person", valid_from="2026-03-15")  # @6 to @8
    clock.set("2026-06-15T12:00")


def changes(diff):
    return [sorted(each.text for each in part) for part in (diff.added, diff.removed, diff.changed)]


@pytest.mark.parametrize(
    ("as_of", "valid_at", "owners"),
    [
        (None, None, ["Bob"]),
        (None, "2024", []),
        (None, "2026-02", ["Ana"]),
        (None, "2026-03", ["Ana", "Bob"]),
        (None, "2026-03-15", ["Bob"]),
        (None, "2040", ["Bob"]),
        ("2025", None, []),
        ("2026-01", None, ["Ana"]),
        ("2026-04", "2026-04", ["Ana"]),
        ("2026-06-10T08:59", None, ["Ana"]),
        ("2026-06-10", None, ["Bob"]),
        ("yesterday", "2026-02", ["Ana"]),
        ("@0", None, []),
        ("@3", None, ["Ana"]),
        ("@6", None, ["Bob"]),
    ],
)
def test_graph_replay_and_recall_agree_on_both_clocks(memory, handover, as_of, valid_at, owners):
    clocks = {"as_of": as_of, "valid_at": valid_at}
    for found in (
        memory.get_graph(**clocks),
        memory.replay(**clocks),
        memory.recall("api", **clocks),
    ):
        assert sorted(row.target for row in found.facts) == owners


def test_a_seq_means_the_end_of_its_commit(memory, handover):
    assert [memory.get_graph(as_of=f"@{n}").seq for n in range(1, 9)] == [1, 2, 5, 5, 5, 8, 8, 8]


def test_valid_at_defaults_to_the_as_of_instant_but_never_to_the_future(memory, clock):
    tell(memory, "api:System --uses--> db:System", valid_to="2026-07")
    assert len(memory.get_graph(as_of="2040").facts) == 1
    clock.set("2027-01-01")
    assert memory.get_graph().facts == []
    assert len(memory.get_graph(as_of="2026-06").facts) == 1


def test_other_datasets_are_read_at_the_time_of_the_commit(memory):
    tell(memory, "Ana:Person --likes--> tea:Concept", dataset="user")
    seq = memory.remember(source_text="A first note.").seq
    tell(memory, "Ana --likes--> coffee:Concept", dataset="user")
    assert triples(memory.recall("Ana", as_of=f"@{seq}").facts) == ["Ana likes tea"]


def test_a_clock_set_back_hides_nothing_and_reorders_nothing(memory, clock, handover):
    clock.set("2020-01-01")
    tell(memory, "api --owned_by--> Cyd:Person")
    assert triples(memory.get_graph().facts) == ["api owned_by Cyd"]
    assert memory.log().events[0].at.startswith("2026-06-10")


def test_replay_reads_the_log_alone_and_gives_its_hash(memory, data_dir, handover):
    graph = memory.get_graph()
    projections = data_dir / "datasets" / graph.dataset / "projections"
    shutil.rmtree(projections)

    replayed = memory.replay()
    assert not projections.exists()
    assert (replayed.entities, replayed.facts) == (graph.entities, graph.facts)
    assert replayed.head == memory.verify().head != memory.replay(as_of="@5").head


def test_diff_tells_what_came_and_went_in_either_direction(memory, handover):
    came, went = ["Bob (Person)", "api --owned_by--> Bob"], ["api --owned_by--> Ana"]
    assert changes(memory.diff(start="2026-06")) == [came, went, []]
    assert changes(memory.diff(start="2026-07", end="2026-06")) == [went, came, []]
    assert changes(memory.diff(start="@8", end="@5")) == [went, came, []]
    assert changes(memory.diff(start="@8")) == [[], [], []]


def test_diff_shows_a_change_on_both_sides_and_keeps_what_was_forgotten(memory, handover):
    memory.remember(entities=[{"name": "api", "description": "public"}, {"name": "Ana"}])
    memory.forget(entity="Bob")
    diff = memory.diff(start="@8")

    [changed] = diff.changed
    assert (changed.before["description"], changed.after["description"]) == ("", "public")
    assert changes(diff)[:2] == [
        ["api --owned_by--> Ana"],
        ["Bob (Person)", "api --owned_by--> Bob"],
    ]


@pytest.mark.parametrize(
    ("arguments", "seqs"),
    [
        ({}, [8, 7, 6, 5, 4, 3, 2, 1]),
        ({"limit": 2}, [8, 7]),
        ({"since": "@3"}, [8, 7, 6]),
        ({"since": "2026-06"}, [8, 7, 6]),
        ({"since": "@2", "as_of": "2026-01"}, [5, 4, 3]),
        ({"since": "2027"}, []),
        ({"as_of": "2025"}, []),
        ({"since": "@6", "as_of": "@5"}, []),
    ],
)
def test_log_lists_events_newest_first(memory, handover, arguments, seqs):
    assert [event.seq for event in memory.log(**arguments).events] == seqs


def test_a_point_that_is_not_in_the_ledger_is_refused(memory, handover):
    with pytest.raises(NotFound, match="ends at @8"):
        memory.get_graph(as_of="@9")
    with pytest.raises(NotFound, match="ends at @8"):
        memory.log(since="@9", as_of="@5")
    with pytest.raises(InvalidInput, match="@42"):
        memory.get_graph(as_of="42")


def test_reading_a_dataset_that_does_not_exist_creates_nothing(memory, data_dir):
    reads = [memory.get_graph(), memory.replay(), memory.log(), memory.diff(start="2025")]
    assert [read.seq for read in reads] == [0, 0, 0, 0]
    assert not data_dir.exists()
