"""One ledger on several machines, through a real NATS server. A machine is a data folder."""

import random
import socket
from pathlib import Path

import msgspec
import pytest

from mnemolog.commands import Memory
from mnemolog.ledger.compression import unpacked
from mnemolog.ledger.errors import Conflict, InvalidInput, NotFound, Offline
from mnemolog.ledger.sharing.messages import Parcel, SharedLog
from mnemolog.mcp_server.server import tools_for
from support import nats
from support.cli import imported, mnemolog, output_of, spawned
from support.facts import tell
from support.hooks import sent
from support.ledgers import live_a_little, records_of, workspace_of
from support.traces import traces

SECRET = "zq7hunter2x"
STREAM = "mnemolog_team"


@pytest.fixture
def server(tmp_path):
    running = nats.Server(tmp_path / "nats", "max_payload: 65536").start()
    yield running
    running.stop()


@pytest.fixture
def joined(server, tmp_path):
    def join(name, url=server.url):
        machine = Memory(tmp_path / name)
        machine.join(url=f"{url}/team")
        return machine

    return join


@pytest.fixture
def first(server):
    machine = Memory()
    tell(machine, "billing:System --owned_by--> Ines:Person")
    machine.share(url=f"{server.url}/team")
    return machine


def level(*machines):
    for machine in machines * 2:
        machine.sync()
    checks = [machine.verify() for machine in machines]
    assert all(check.ok for check in checks) and len({check.head for check in checks}) == 1


def notes(machine):
    return [r.event.text for r in records_of(machine) if r.envelope.type == "note_written.v1"]


def noise(seed, chars=200_000):
    return random.Random(seed).randbytes(chars // 2).hex()


def in_stream(server):
    """All that the stream holds, unpacked, parts of long commits too."""
    found = nats.messages(server.url, STREAM)
    bodies = {message.seq: msgspec.msgpack.decode(message.data) for message in found}
    used = {number for body in bodies.values() for number in body.get("parts", ())}
    assert used == {message.seq for message in found if message.subject.endswith(".part")}
    return b"".join(
        unpacked(body.get("body") or b"".join(bodies[n]["body"] for n in body["parts"]))
        for body in bodies.values()
        if "hash" in body
    )


def test_a_clone_has_the_same_head_and_each_sees_the_others_writes_at_once(server, joined):
    first = Memory()
    live_a_little(first)
    shared = first.share(url=f"{server.url}/team")
    second = joined("second")
    assert shared.sent == shared.seq and second.verify().head == shared.head

    tell(second, "billing --uses--> kafka:Technology")
    tell(first, "kafka --runs_in--> Oslo")
    assert "kafka --runs_in--> Oslo" in [row.fact for row in second.recall("kafka").facts]
    level(first, second)
    assert first.get_graph().facts == second.get_graph().facts


def test_a_commit_is_one_message_with_the_expected_sequence_and_its_id(server, first):
    tell(first, "a:System --uses--> b:System")
    commits = list(dict.fromkeys(record.envelope.commit for record in records_of(first)))
    headers = [message.headers for message in nats.messages(server.url, STREAM)]
    assert [each["Nats-Msg-Id"] for each in headers] == [f"{c}@{n}" for n, c in enumerate(commits)]


def test_the_loser_of_a_race_decides_again(first, joined, monkeypatch):
    second, publish, rivals = joined("second"), SharedLog.publish, ["kafka:Technology"]

    def overtaken(log, *arguments):
        if rivals:
            tell(second, f"billing --uses--> {rivals.pop()}")
        return publish(log, *arguments)

    monkeypatch.setattr(SharedLog, "publish", overtaken)
    result = first.remember(entities=[{"name": "Kafka", "type": "Technology"}])
    assert result.entities[0].merged and not result.queued
    level(first, second)
    assert [row.name for row in first.get_graph().entities] == ["billing", "Ines", "kafka"]


def test_a_commit_over_the_payload_limit_goes_ahead_in_parts(server, first, joined):
    first.remember(source_text=noise(1))
    assert max(len(message.data) for message in nats.messages(server.url, STREAM)) < 65_536
    assert notes(joined("second")) == [noise(1)]


def test_a_write_whose_acknowledgement_is_lost_is_stored_once(server, first, joined, monkeypatch):
    monkeypatch.setattr("mnemolog.commands.sharing.replica.REQUEST_SECONDS", 0.5)
    relay = nats.Relay(server.port)
    second, turn = joined("second", relay.url), {"session_id": "s", "role": "user", "text": "hi"}
    relay.losing = b"HPUB mnemolog."
    assert second.session_add_turn(**turn).queued
    assert len(first.session_get(session_id="s").turns) == 1
    relay.losing = None
    level(first, second)
    relay.close()
    assert len(second.session_get(session_id="s").turns) == 1
    assert second.health().datasets[0].shared.waiting == 0


def test_a_commit_that_arrives_while_the_outbox_is_sent_is_stored_once(first, monkeypatch):
    publish, delayed = SharedLog.publish, []

    def timed_out(_, *arguments):
        if not delayed:  # meanwhile another caller gives up, and queues first
            delayed.append(arguments)
            assert Memory().session_add_turn(session_id="s", role="user", text="one").queued
        raise Offline("no answer")

    def overtaken(log, *arguments):
        if delayed:
            publish(log, *delayed.pop())
        return publish(log, *arguments)

    monkeypatch.setattr(SharedLog, "publish", timed_out)
    assert first.session_add_turn(session_id="s", role="user", text="two").queued
    monkeypatch.setattr(SharedLog, "publish", overtaken)
    assert [turn.text for turn in first.session_get(session_id="s").turns] == ["two", "one"]


def test_two_offline_machines_converge_and_a_refused_write_is_kept(server, first, joined):
    second, [fact] = joined("second"), first.get_graph().facts
    Path("CODEOWNERS").write_text("billing @bo\n")
    server.stop()

    assert first.forget(entity="Ines").queued
    for relation in (
        {"source": "billing", "name": "uses", "target": "kafka", "evidence": "repo://CODEOWNERS"},
        {"source": "kafka", "name": "run_by", "target": "Ines"},
    ):
        kafka = [{"name": "kafka", "type": "Technology"}] * (relation["name"] == "uses")
        assert second.call("remember", {"entities": kafka, "relations": [relation]})["queued"]
    started = second.session_start()
    read = second.recall("billing")
    assert started.queued and [row.id for row in read.facts] == [fact.id]
    assert "may be out of date" in read.warnings[0]
    assert [each.code for each in second.health().findings if "writ" in each.code] == [
        "writes_waiting"
    ]
    Path("CODEOWNERS").write_text("billing @cy\n")

    server.start()
    assert first.get_graph().facts == []  # an ordinary command sends what waits
    [refused] = second.sync().refused
    level(first, second)
    assert "there is no entity 'Ines'" in refused.refusal and "run_by" in refused.arguments
    [uses] = first.recall("billing uses kafka").facts
    assert uses.evidence_status == "changed"
    assert first.history(relation_id=uses.id).events[0].occurred_at
    assert [row.id for row in first.list_sessions().sessions] == [started.session_id]
    assert any(refused.id in each.fix for each in second.health().findings if each.serious)
    with pytest.raises(Conflict, match="waiting or refused"):
        second.unshare()

    first.remember(entities=[{"name": "Ines", "type": "Person"}])
    assert second.sync().refused == [refused]
    assert second.sync(retry=[refused.id]).refused == []
    assert len(first.get_graph().facts) == 2


def test_an_erasure_reaches_every_replica_and_the_stream(server, first, joined, tmp_path):
    reader, away = joined("reader"), joined("away")
    first.remember(source_text=f"the key is {SECRET}")
    first.remember(source_text=f"{SECRET} {noise(1)}", summary=noise(2))
    first.remember(source_text="tea")
    head = reader.verify().head
    assert in_stream(server).count(SECRET.encode()) == 2 and traces(tmp_path / "reader", SECRET)

    assert first.erase(text=SECRET, yes=True).warnings == []

    assert SECRET.encode() not in in_stream(server)
    assert traces(server.folder, SECRET) == []
    for machine in (first, reader, away, joined("later")):
        assert notes_after_a_read(machine) == ["[erased]", "[erased]", "tea"]
        assert machine.verify(head=head).ok
    assert traces(tmp_path, SECRET) == []
    level(first, reader, away)


def notes_after_a_read(machine):
    machine.get_graph()
    return notes(machine)


def test_another_replica_clears_the_stream_if_the_eraser_has_died(
    server, first, joined, monkeypatch
):
    second = joined("second")
    first.remember(source_text=SECRET)
    with monkeypatch.context() as patched:
        patched.setattr("mnemolog.commands.sharing.replica.Replica.scrub", lambda _: None)
        first.erase(whole_dataset=True, yes=True)
    assert SECRET.encode() in in_stream(server)
    assert "stream_unerased" in [each.code for each in first.health().findings]
    second.get_graph()
    assert SECRET.encode() not in in_stream(server) and b"billing" not in in_stream(server)
    level(first, second, joined("later"))


def test_erasing_needs_the_stream_but_clears_the_outbox_without_it(server, first, data_dir):
    server.stop()
    with pytest.raises(Offline, match="Nothing has been erased"):
        first.erase(entity="Ines", yes=True)
    assert first.remember(source_text=SECRET).queued and first.remember(source_text="tea").queued
    assert "went too: 1" in first.erase(text=SECRET, yes=True).warnings[0]
    assert traces(data_dir, SECRET) == []
    server.start()
    assert notes_after_a_read(first) == ["tea"]


@pytest.mark.parametrize("choice", [{"session_id": "offs"}, {"entity": "Quillon"}])
def test_erasing_finds_what_only_the_outbox_knows(server, first, data_dir, choice):
    server.stop()
    if "entity" in choice:
        first.remember(entities=[{"name": "quillon", "type": "Person", "description": SECRET}])
    else:
        first.session_add_turn(session_id="offs", role="user", text=SECRET)
    assert first.remember(source_text="Quillons pay offsets").queued
    assert "would go too: 1" in first.erase(**choice).warnings[0]
    assert "went too: 1" in first.erase(**choice, yes=True).warnings[0]
    assert traces(data_dir, SECRET) == []
    with pytest.raises(NotFound, match="erased already"):
        first.erase(**choice, yes=True)
    server.start()
    assert notes_after_a_read(first) == ["Quillons pay offsets"]


def test_erasing_an_entity_takes_a_refused_write_that_names_it(server, first, data_dir):
    server.stop()
    first.remember(relations=[{"source": "Quillon", "name": "uses", "target": "billing"}])
    server.start()
    first.remember(source_text="ask Quillon")
    assert first.sync().refused
    dropped, left = first.erase(entity="Quillon", yes=True).warnings
    assert "went too: 1" in dropped and "`erase --text` finds" in left
    assert first.sync().refused == [] and notes(first) == ["ask Quillon"]


def test_erasing_goes_by_what_a_waiting_write_says_and_not_by_its_json(server, first):
    server.stop()
    first.remember(source_text="tea")
    first.remember(source_text="open\n  sesame")
    first.remember(source_text="milk", metadata={"open sesame": 1})
    for word in ("source", "authorship", first.list_datasets().default):
        assert "went too" not in str(first.erase(text=word, yes=True).warnings)
    assert "would go too: 2" in first.erase(text="Open Sesame").warnings[0]
    assert "went too: 2" in first.erase(text="Open Sesame", yes=True).warnings[0]
    server.start()
    assert notes_after_a_read(first) == ["tea", "milk"]


def test_an_erasure_made_while_unshared_reaches_the_stream_on_sharing_again(server, first, joined):
    first.remember(source_text=SECRET)
    first.unshare()
    first.erase(text=SECRET, yes=True)
    first.share(url=f"{server.url}/team")
    assert SECRET.encode() not in in_stream(server)
    level(first, joined("later"))


def test_nobody_writes_into_an_upload_and_it_resumes(server, joined, monkeypatch):
    first, publish = Memory(), SharedLog.publish
    for text in "abc":
        first.remember(source_text=text)

    def cut_off(log, records, after, **more):
        if after == 2:
            raise Offline("cut off")
        return publish(log, records, after, **more)

    with monkeypatch.context() as patched, pytest.raises(Offline):
        patched.setattr(SharedLog, "publish", cut_off)
        first.share(url=f"{server.url}/team")
    with pytest.raises(Offline, match="still being uploaded"):
        joined("second")
    second = Memory(server.folder.parent / "second")
    assert second.remember(source_text="d").queued
    level(first, second)
    assert notes(first) == ["a", "b", "c", "d"]


def test_a_join_that_is_cut_off_goes_on_with_the_next_call(first, joined, tmp_path, monkeypatch):
    for text in "abcdef":
        first.remember(source_text=text)
    windows = SharedLog.windows

    def cut_off(log, start, end):
        yield next(windows(log, start, end))
        raise Offline("cut off")

    with monkeypatch.context() as patched, pytest.raises(Offline):
        patched.setattr(SharedLog, "windows", cut_off)
        joined("second")
    Memory(tmp_path / "second").remember(source_text="g")
    assert notes_after_a_read(first) == [*"abcdefg"]


def test_a_lost_stream_is_made_again_from_any_replica(server, first, joined):
    second = joined("second")
    first.remember(source_text="only the first has this")
    nats.ask(server.url, lambda jetstream: jetstream.delete_stream(STREAM))
    assert "there is no shared dataset" in first.remember(source_text="later").warnings[0]
    second.share(url=server.url)
    level(first, second)
    assert notes(second) == ["only the first has this", "later"]


def test_another_ledger_is_refused_and_nothing_changes(server, first, tmp_path):
    other = Memory(tmp_path / "other")
    seq = other.remember(source_text="mine").seq
    for attempt in (other.join, other.share):
        with pytest.raises(Conflict, match="another ledger"):
            attempt(url=f"{server.url}/team")
    assert other.remember(source_text="still mine").seq == seq + 1
    with pytest.raises(NotFound, match="no shared dataset"):
        other.join(url=f"{server.url}/nothing", dataset="new")
    assert other.list_datasets().datasets == [other.list_datasets().default]
    with pytest.raises(InvalidInput, match="transcripts stay"):
        other.share(url=server.url, dataset="transcripts")
    first.export(path=str(tmp_path / "backup"))
    with pytest.raises(Conflict, match="is shared"):
        first.import_(str(tmp_path / "backup"))


@pytest.mark.parametrize("forgery", ["not ours", "not in the chain"])
def test_a_forged_message_is_not_taken_in_and_loses_no_write(server, first, forgery):
    seq, data = first.verify().seq, b"hello"
    if forgery == "not in the chain":
        real = msgspec.msgpack.decode(nats.messages(server.url, STREAM)[-1].data, type=Parcel)
        moved = msgspec.structs.replace(real, first=seq + 1, last=seq + 1 + real.last - real.first)
        data = msgspec.msgpack.encode(moved)
    ack = nats.ask(server.url, lambda js: js.publish(f"mnemolog.team.{seq + 1}", data))
    assert first.remember(source_text="tea").queued and first.verify().seq == seq
    nats.ask(server.url, lambda jetstream: jetstream.delete_msg(STREAM, ack.seq))
    assert notes_after_a_read(first) == ["tea"]


def test_a_silent_server_is_waited_for_once_and_never_by_a_hook(server, first):
    server.stop()
    with socket.create_server(("127.0.0.1", server.port)) as silent:
        hook = spawned("hook prompt", stdin=sent(prompt="who owns billing?"))
        silent.setblocking(False)
        with pytest.raises(BlockingIOError):
            silent.accept()
        assert "Ines" in hook.out
        assert "did not answer within" in first.get_graph().warnings[0]
        assert "a moment ago" in first.remember(source_text="tea").warnings[0]


def test_the_verbs(server, tmp_path, monkeypatch):
    output_of("remember 'billing:System --owned_by--> Ines:Person' -d team")
    plain = spawned("graph -d team", PYTHONPROFILEIMPORTTIME="1")
    assert not {"nats", "asyncio"} & imported(plain.err)
    assert f"mnemolog join {server.url}/team" in output_of(f"-d team share {server.url}")
    monkeypatch.setenv("MNEMOLOG_DATA_DIR", str(tmp_path / "second"))
    assert "4 events received" in spawned(f"-d team join {server.url}").out
    server.stop()
    queued = spawned("-d team forget --entity nobody")
    assert (queued.code, queued.out) == (0, "queued\n") and "Traceback" not in queued.err
    assert mnemolog("-d team sync --json").code == 1
    server.start()
    assert "REFUSED forget" in output_of("-d team sync")
    assert "there is no entity 'nobody'" in mnemolog("-d team doctor").out
    [row] = mnemolog("-d team sync --json").json["refused"]
    assert "REFUSED" not in output_of(f"-d team sync --discard {row['id']}")
    assert "no longer shared" in output_of("-d team unshare")
    assert "is not shared" in mnemolog("-d team sync").err
    for url in ("http://x", "nats://", "nats://x:port", "nats://u:hush@[", "x"):
        refusal = mnemolog("share", url)
        assert "nats://HOST:4222" in refusal.err and "hush" not in refusal.err


def test_a_peers_profile_queues_too(server, first):
    server.stop()
    tools = tools_for(workspace_of(first), "memory")
    thing = {"name": "Tea", "entityType": "drink", "observations": ["hot"]}
    assert '"queued":true' in tools.call("create_entities", {"entities": [thing]}).content[0].text
    server.start()
    assert "hot" in tools.call("open_nodes", {"names": ["Tea"]}).content[0].text
