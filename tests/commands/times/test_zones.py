"""A typed time is the user's own, and a date of validity is a calendar date everywhere."""

import json
import time

import msgspec
import pytest

from mnemolog.commands.graph.remember import RelationInput, Remember
from mnemolog.commands.remotes.fan_out import Network
from mnemolog.commands.remotes.server import answer
from mnemolog.commands.runtime.call import Authorship, Call
from support.clock import at
from support.facts import tell
from support.ledgers import records_of, workspace_of

ZONES = ["UTC", "JST-9", "PST8", "AAA-14", "AAA+12"]


@pytest.fixture
def move_to(monkeypatch):
    def move(zone):
        monkeypatch.setenv("TZ", zone)
        time.tzset()

    return move


def targets(memory, **clocks):
    return [row.target for row in memory.get_graph(**clocks).facts]


def test_today_is_the_users_own(memory, clock, move_to):
    seqs = []
    for now, name in (("2026-06-15T14:00", "before"), ("2026-06-15T16:00", "after")):
        clock.set(now)
        seqs.append(memory.remember(source_text=name).seq)
    clock.set("2026-06-16T03:00")
    move_to("JST-9")
    for since in ("today", "2026-06-16", "2026-06-16 00:30", "yesterday 11:30pm"):
        assert [event.seq for event in memory.log(since=since).events] == seqs[1:]
    assert memory.get_graph(as_of="yesterday").seq == seqs[0]


@pytest.mark.parametrize("writer", ZONES[:3])
def test_a_date_of_validity_is_the_same_date_in_every_zone(memory, move_to, writer):
    move_to(writer)
    memory.declare_functional_relations(names=["owned_by"])
    tell(memory, "api:System --owned_by--> Ada:Person", valid_from="2025-01-01")
    tell(memory, "api --owned_by--> Bo:Person", valid_from="2025-03-01", valid_to="2025-03-31")
    assert records_of(memory)[-2].event.valid_from.at == at("2025-03-01")
    for reader in ZONES:
        move_to(reader)
        for day, owners in (
            ("2025-02-28", ["Ada"]),
            ("2025-02-28 23:59", ["Ada"]),
            ("2025-03-01 00:00", ["Bo"]),
            ("2025-03", ["Bo"]),
            ("2025-04-01", []),
        ):
            assert targets(memory, valid_at=day) == owners, (reader, day)
        rows = memory.get_graph(include_superseded=True).facts
        assert [row.held_until for row in rows] == ["2025-02-28", "2025-03-31"]


def test_a_last_day_lasts_until_the_users_midnight(memory, clock, move_to):
    move_to("PST8")
    tell(memory, "api:System --uses--> db:System", valid_to="2026-06-15")
    clock.set("2026-06-16T07:59")
    assert targets(memory) == ["db"]
    clock.set("2026-06-16T08:01")
    assert targets(memory) == []


def test_a_time_of_day_is_stored_with_its_zone(memory, move_to):
    move_to("JST-9")
    tell(memory, "api:System --uses--> db:System", valid_from="2025-03-01 9:00 PM")
    assert memory.get_graph().facts[0].valid_from == "2025-03-01T21:00+09:00"


@pytest.mark.parametrize(
    ("zone", "typed", "stored"),
    [
        ("JST-9", "yesterday", "2026-06-10"),
        ("JST-9", "2026-01-05 9:00", "2026-01-05T09:00+09:00"),
        (None, "2026-01-05 9:00", "2026-01-05T09:00Z"),  # as format 1 queued it
    ],
)
def test_a_queued_write_is_read_as_it_was_typed(memory, move_to, zone, typed, stored):
    from mnemolog.commands.times.zones import local_zone

    tell(memory, "api:System --uses--> db:System")
    move_to(zone or "UTC")
    authorship = Authorship(at=at("2026-06-10T20:00"), zone=zone and local_zone())
    move_to("PST8")
    relation = RelationInput(source="db", name="serves", target="api", valid_from=typed)
    Remember(relations=[relation]).run(Call(workspace_of(memory), authorship=authorship))
    assert memory.get_graph().facts[-1].valid_from == stored


def test_another_machine_answers_in_the_askers_zone(memory, move_to):
    start = "2025-03-01T20:00Z"
    tell(memory, "api:System --uses--> db:System", valid_from=start, dataset="user")
    workspace = workspace_of(memory)

    def found(zone):
        move_to(zone)
        arguments = {"query": "api", "valid_at": "2025-03-01"}
        request = Network(workspace).request("recall", arguments, ["local"], [{"name": "user"}])
        move_to("UTC")
        reply = answer(workspace, msgspec.json.encode(request)).split(b" ", 1)[1]
        return len(json.loads(reply)["reports"][0]["result"]["facts"])

    assert (found("PST8"), found("JST-9")) == (1, 0)
