"""Of two writes that conflict, the one that was authored later stands, and `sync` tells."""

import json
from types import SimpleNamespace

import pytest

from mnemolog.commands.sharing.outbox import Outbox
from support.cli import output_of
from support.facts import arguments_for, tell, triples
from support.replicas import pair


@pytest.fixture
def machines(nats_server, tmp_path, clock):
    return pair(f"{nats_server.url}/team", tmp_path, clock)


@pytest.fixture
def known(machines):
    a, b = machines
    a.declare_functional_relations(names=["owned_by"])
    ids = SimpleNamespace(
        uses=tell(a, "api:System --uses--> Redis:Technology", description="at first"),
        other=tell(a, "api --uses--> Valkey:Technology"),
        owner=tell(a, "api --owned_by--> Ines:Person"),
        revision=a.remember(source_text="at first", note_key="plan").seq,
        rule=a.session_set_context(session_id="s", section="rules", content="be brief").entry_id,
    )
    a.remember(entities=[{"name": "Valkey", "description": "a fork", "observations": ["fast"]}])
    a.remember(id=ids.uses, when=["a"])
    ids.observation = a.get_graph().entities[2].observations[0].id
    b.sync()
    return ids


def note(text, **more):
    return "remember", {"source_text": text, "note_key": "plan", **more}


def entity(name, **fields):
    return "remember", {"entities": [{"name": name, **fields}]}


def fact(text="api --uses--> Redis", **details):
    return "remember", arguments_for(text, **details)


def attach(id, **what):
    return "remember", {"id": id, **what}


def forget(**target):
    return "forget", target


def rule(content, **more):
    return "session_set_context", dict(session_id="s", section="rules", content=content, **more)


def lesson(text):
    return "publish_lessons", {"lessons": [{"title": "Retries", "text": text}]}


def declared(per):
    return "declare_functional_relations", {"names": ["leads"], "per": per}


def superseding(ids):
    arguments = {"old_relation_id": ids.uses, "new_relation_id": ids.other, "reason": "licence"}
    return "supersede", arguments


CONFLICTS = {
    "note": lambda _: (note("older", summary="of the older"), note("newer")),
    "description": lambda _: (entity("api", description="older"), entity("api", description="new")),
    "new entity": lambda _: [entity("db", type="System", description=each) for each in "ab"],
    "detail": lambda _: (fact(confidence=0.2), fact(confidence=0.9)),
    "end": lambda _: (fact(valid_to="2030"), fact(valid_to="2031")),
    "replaced": lambda _: [fact(description=each, replace_description=True) for each in "ab"],
    "added, replaced": lambda _: (
        fact(description="older"),
        fact(description="newer", replace_description=True),
    ),
    "type": lambda _: [("add_entity_type", {"name": "Queue", "description": d}) for d in "ab"],
    "lesson": lambda _: (lesson("older"), lesson("newer")),
    "declaration": lambda _: (declared("source"), declared("target")),
    "wipe": lambda _: (forget(whole_dataset=True), fact("db:System --uses--> disk:Technology")),
    "wiped": lambda _: (fact("db:System --uses--> disk:Technology"), forget(whole_dataset=True)),
    "forget entity": lambda _: (forget(entity="Redis"), fact("db:System --uses--> Redis")),
    "entity forgotten": lambda _: (entity("Redis", type="Technology"), forget(entity="Redis")),
    "forget fact": lambda ids: (forget(relation_id=ids.uses), fact(evidence="README")),
    "fact forgotten": lambda ids: (fact(evidence="README"), forget(relation_id=ids.uses)),
    "forget note": lambda _: (forget(note="plan"), note("newer")),
    "forget confirmed note": lambda _: (forget(note="plan"), attach("plan", evidence="README")),
    "replace cues": lambda ids: (attach(ids.uses, replace_cues=True), attach(ids.uses, when=["b"])),
    "cue replaced": lambda ids: (attach(ids.uses, when=["a"]), attach(ids.uses, replace_cues=True)),
    "note forgotten": lambda _: (note("older"), forget(note="plan")),
    "observation forgotten": lambda ids: (
        entity("Valkey", observations=["fast"]),
        forget(observation_id=ids.observation),
    ),
    "forget session": lambda _: (
        forget(session_id="s"),
        (
            "session_add_turn",
            {"session_id": "s", "role": "user", "text": "hi", "occurred_at": "2020"},
        ),
    ),
    "session forgotten": lambda _: (rule("be kind"), forget(session_id="s")),
    "rule retired": lambda ids: (rule("be brief"), rule("", retire_entry_id=ids.rule)),
    "rule's confidence": lambda _: [rule("be brief", confidence=each) for each in (0.2, 0.9)],
    "supersede": lambda ids: (superseding(ids), fact(evidence="README")),
    "new owner": lambda _: (
        fact("api --owned_by--> Mara:Person"),
        fact("api --owned_by--> Ines", evidence="CODEOWNERS"),
    ),
    "merge": lambda _: (
        ("merge_entities", {"keep": "Valkey", "drop": "Redis"}),
        entity("Redis", description="newer"),
    ),
    "merge of two ends": lambda _: (
        ("merge_entities", {"keep": "api", "drop": "Ines"}),
        fact("Ines --leads--> api"),
    ),
    "merged": lambda _: (
        entity("Redis", description="older"),
        ("merge_entities", {"keep": "Valkey", "drop": "Redis"}),
    ),
    "undo": lambda ids: (("undo", {"seq": ids.revision}), note("newer")),
}


def present(machine):
    graph = machine.call("get_graph")
    for row in graph["entities"]:
        del row["mentions"]
    notes = [(each.text, each.summary) for each in machine.recall("first older newer").chunks]
    sessions = [row.id for row in machine.list_sessions().sessions]
    rules = sessions and machine.call("session_get", {"session_id": "s"})["context"]
    return graph["entities"], graph["facts"], notes, rules, machine.call("describe_ontology")


def without_seqs(state):
    return *state[:-1], state[-1] | {"seq": None}


@pytest.mark.parametrize("case", CONFLICTS)
def test_the_later_write_stands_and_the_other_is_reported(machines, known, case):
    (a, b), (older, newer) = machines, CONFLICTS[case](known)
    with b.offline():
        assert b.call(*older)["queued"]
    seq, expected = a.call(*newer)["seq"], without_seqs(present(a))

    b.get_graph()  # any call sends what waits, and the report is kept for `sync`

    [row] = b.sync().refused
    assert row.tool == older[0] and f"@{seq}" in row.refusal
    assert without_seqs(present(a)) == expected == without_seqs(present(b))


def test_a_waiting_write_that_was_authored_later_stands(machines, known):
    a, b = machines
    with b.offline():
        a.call(*note("older"))
        a.call(*fact("db:System --uses--> Redis"))
        b.call(*note("newer"))
        b.call(*forget(entity="Redis"))
    assert b.sync().refused == []
    assert [each.text for each in a.recall("older newer").chunks] == ["newer"]
    assert "Redis" not in str(triples(a.get_graph().facts))


def test_cues_are_replaced_although_their_fact_was_stated_since(machines, known):
    a, b = machines
    with b.offline():
        b.call(*attach(known.uses, on_file=["./api/"], replace_cues=True))
    a.call(*fact(evidence="README"))
    assert b.sync().refused == []
    assert [row.cues for row in a.get_graph().facts if row.cues] == [["on file /api/"]]


def test_only_the_contested_field_is_left_out_and_a_retry_sets_it(machines, known, monkeypatch):
    a, b = machines
    with b.offline():
        b.remember(
            entities=[{"name": "api", "description": "older"}, {"name": "db", "type": "System"}],
            relations=[{"source": "api", "name": "reads", "target": "db"}],
        )
    a.call(*entity("api", description="newer"))
    [row] = b.sync().refused
    graph = a.get_graph()
    assert graph.entities[0].description == "newer" and "api reads db" in triples(graph.facts)
    monkeypatch.setenv("MNEMOLOG_DATA_DIR", str(b.folder))
    assert all(each in output_of("sync") for each in ("OVERRULED", "description", "older"))
    assert b.sync(retry=[row.id]).refused == []
    assert a.get_graph().entities[0].description == "older"


def test_the_report_outlives_a_kill_after_the_commit(machines, known, monkeypatch):
    a, b = machines
    with b.offline():
        b.call(*fact(confidence=0.2, evidence="README"))
    a.call(*fact(confidence=0.9))
    update = Outbox.update

    def killed(outbox, waiting):
        if waiting.refusal:
            raise KeyboardInterrupt
        update(outbox, waiting)

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(Outbox, "update", killed)
        b.sync()
    head = a.verify().head
    assert "confidence" in b.sync().refused[0].refusal and a.verify().head == head


def test_an_older_description_is_added_behind_the_latest(machines, known):
    a, b = machines
    with b.offline():
        b.call(*fact(description="for session tokens"))
        b.call(*fact(description="for locks"))
    a.call(*fact(description="for rate limits"))
    b.sync()
    [row] = [each for each in a.get_graph().facts if each.id == known.uses]
    assert row.description == "for rate limits"
    assert set(row.earlier_descriptions) == {"at first", "for session tokens", "for locks"}


def test_writes_that_do_not_conflict_are_not_reported(machines, known):
    a, b = machines
    with b.offline():
        b.call(*fact(confidence=0.2))
        b.call(*fact("api --owned_by--> Mara:Person"))
        b.merge_entities(keep="Valkey", drop="Redis")
        b.call(*note("older"))
    a.call(*fact(strength=0.9))
    a.call(*fact("api --owned_by--> Omar:Person"))
    a.call(*fact("db:System --uses--> Redis"))
    a.undo(seq=a.call(*note("a mistake"))["seq"])
    assert b.sync().refused == []
    facts = a.get_graph().facts
    assert set(triples(facts)) == {"api uses Valkey", "api owned_by Omar", "db uses Valkey"}
    assert (0.2, 0.9) in [(row.confidence, row.strength) for row in facts]
    assert [each.text for each in a.recall("older mistake").chunks] == ["older"]


def test_restating_a_fact_does_not_revive_it_after_a_later_supersession(machines, known):
    a, b = machines
    with b.offline():
        b.call(*fact(evidence="README"))
    a.call(*superseding(known))
    b.sync()
    assert "api uses Redis" not in triples(a.get_graph().facts)


def test_a_supersession_counts_from_when_it_was_authored(machines, known, clock):
    a, b = machines
    with b.offline():
        b.call(*superseding(known))
    clock.advance(days=5)
    b.sync()
    assert "api uses Redis" not in triples(a.get_graph(valid_at="2026-06-17").facts)


def test_an_outbox_file_of_format_1_is_decided(machines, known, clock):
    a, b = machines
    [share] = b.folder.glob("**/share.json")
    origin = {"actor": "bo", "channel": "cli", "machine": "3f9c01d27be4a860"}
    (share.parent / "outbox").mkdir()
    for number, (tool, arguments) in enumerate([note("older"), fact("api --reads--> Redis")], 1):
        authorship = {"commit": f"{number:016}", "origin": origin, "at": clock(), "digests": {}}
        waiting = {
            "tool": tool,
            "arguments": arguments,
            "authorship": authorship,
            "after": 1,
            "refusal": None,
        }
        (share.parent / f"outbox/{number:012}-{number:016}.json").write_text(json.dumps(waiting))
    a.call(*note("newer"))
    assert [row.id for row in b.sync().refused] == [f"{1:016}"]
    assert "api reads Redis" in triples(a.get_graph().facts)
