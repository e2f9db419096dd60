"""Searching other machines, each behind a real sshd."""

import os
import subprocess

import pytest

from mnemolog.commands import Memory
from mnemolog.commands.bootstrap import open_workspace
from mnemolog.commands.remotes import fan_out as spreading
from mnemolog.ledger.errors import InvalidInput, NotFound, Offline
from support.agent_logs import claude_session
from support.cli import mnemolog, output_of, spawned
from support.facts import tell
from support.ssh import link

FACT = "billing:System --uses--> Redis:Technology"


@pytest.fixture
def machines(network):
    """Each has had one conversation about the backoff."""

    def make(*names):
        made = [network.machine(name) for name in names]
        for each in made:
            steps = [("user", f"the backoff on {each.name}"), ("assistant", f"{each.name} jitters")]
            claude_session(each.home, f"{each.name}-session", steps)
        return made

    return make


def statuses(rows):
    return [(row.host, row.status) for row in rows]


def stored_in(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_a_search_crosses_a_relay_and_a_loop_once_with_one_machine_down(
    network, machines, memory, data_dir, scratch_home
):
    relay, far, down = machines("relay", "far", "down")
    me = network.machine("me", data_dir)
    claude_session(scratch_home, "mine", [("user", "the backoff at home")])
    link(data_dir, relay, down, me, relay=True)
    link(relay.data_dir, far, me, relay=True)
    link(far.data_dir, me, relay, relay=True)
    down.stop()

    found = memory.search_sessions(query="backoff zanzibar")

    assert [(hit.session_id, hit.host, hit.route) for hit in found.hits] == [
        ("mine", "local", None),
        ("relay-session", "relay", ["relay"]),
        ("far-session", "relay/far", ["relay", "far"]),
    ]
    assert statuses(found.coverage) == [
        ("local", "searched"),
        ("down", "unreachable"),
        ("me", "duplicate"),
        ("relay", "searched"),
        ("relay/far", "searched"),
    ]
    assert "Connection refused" in found.coverage[1].problem
    assert [warning.split(":")[0] for warning in found.warnings] == [
        "down was skipped (unreachable)"
    ]
    assert (relay.logins, far.logins, me.logins) == (1, 1, 0)
    assert len(network.calls()) == 3
    for arguments in network.calls().values():
        assert "zanzibar" not in " ".join(arguments)
        assert {"-T", "BatchMode=yes"} < {*arguments} and arguments[-3] == "--"

    pointer = found.hits[2].pointer
    assert pointer.endswith(f"@{far.id}")
    tell(memory, FACT, evidence=pointer)
    command = output_of("history billing").splitlines()[-1].partition(": mnemolog ")[2]
    shown = output_of(command)
    assert "(on relay/far)" in shown and "| far jitters" in shown
    assert b"far jitters" not in stored_in(data_dir) + stored_in(relay.data_dir)


def test_a_diamond_gives_each_machine_once(machines, memory, data_dir):
    left, right, far = machines("left", "right", "far")
    link(data_dir, left, right)
    link(left.data_dir, far, right, relay=True)
    link(right.data_dir, far, left, relay=True)
    listed = memory.list_remotes().machines
    assert statuses(listed) == [("left", "ok"), ("right", "ok"), ("left/far", "ok")]
    assert (left.logins, right.logins) == (1, 1)
    assert listed[2].route == ["left", "far"] and listed[2].version == listed[0].version
    assert listed[2].latency_ms > listed[0].latency_ms > 0


def test_a_machine_whose_own_way_is_broken_is_reached_through_a_relay(machines, memory, data_dir):
    relay, far, broken = machines("relay", "far", "broken")
    broken.stop()
    broken.id = far.id
    link(data_dir, broken, relay)
    link(relay.data_dir, far, relay=True)
    found = memory.search_sessions(query="far jitters", limit=1)
    assert [hit.host for hit in found.hits] == ["relay/far"] and not found.warnings
    assert ("broken", "unreachable") in statuses(found.coverage)
    assert memory.get_context(path=found.hits[0].pointer).host == "relay/far"


def test_a_machine_relays_only_if_it_opts_in_and_only_so_far(
    machines, memory, data_dir, monkeypatch
):
    relay, far = machines("relay", "far")
    link(data_dir, relay)
    link(relay.data_dir, far)
    found = memory.search_sessions(query="backoff", host="all,relay/far")
    assert statuses(found.coverage)[1:] == [("relay", "searched"), ("relay/far", "refused")]
    assert "remote relay on" in found.coverage[2].problem
    link(relay.data_dir, far, relay=True)
    monkeypatch.setattr(spreading, "HOPS_MAX", 1)
    assert statuses(memory.list_remotes().machines) == [("relay", "ok"), ("relay/far", "too_far")]
    assert far.logins == 0


def test_host_narrows_a_search_and_opens_a_path(machines, memory, data_dir, scratch_home):
    one, two = machines("one", "two")
    claude_session(scratch_home, "mine", [("user", "the backoff at home")])
    link(data_dir, one, two)
    assert [hit.host for hit in memory.search_sessions(query="backoff", host="local").hits] == [
        "local"
    ]
    (hit,) = memory.search_sessions(query="backoff", host="one").hits
    whole = memory.get_session(path=hit.path, host=hit.host, tail=1)
    assert [row.text for row in whole.messages] == ["one jitters"] and whole.route == ["one"]
    with pytest.raises(NotFound, match="one: there is no transcript"):
        memory.get_session(path="/nowhere", host="one")
    with pytest.raises(InvalidInput, match=r"host cannot be 'tow'.*local, all, one, two"):
        memory.search_sessions(query="backoff", host="tow")
    with pytest.raises(InvalidInput, match="do this there"):
        memory.forget_transcript(path=hit.pointer)
    assert two.logins == 0
    link(data_dir, one)
    one.stop()
    with pytest.raises(Offline, match=r"one \(unreachable\)"):
        memory.get_context(path=hit.pointer)


def test_a_pointer_with_this_machines_id_is_opened_here(memory, data_dir, scratch_home):
    claude_session(scratch_home, "mine", [("user", "the backoff at home")])
    (hit,) = memory.search_sessions(query="backoff").hits
    mine = f"{hit.pointer}@{open_workspace().origin.machine}"
    assert memory.get_context(path=mine) == memory.get_context(path=hit.pointer)
    with pytest.raises(NotFound, match="no remote leads to the machine"):
        memory.get_context(path=f"{hit.pointer}@{'0' * 16}")


def test_a_continuation_keeps_its_order_and_none_of_another_machines_text(
    network, memory, data_dir, scratch_home
):
    dev = network.machine("dev")
    for home, session in [(dev.home, f"d{n}") for n in range(4)] + [(scratch_home, "mine")]:
        claude_session(home, session, [("user", f"backoff quokka-{session} " + "x" * 100)])
    for home in (dev.home, scratch_home):
        claude_session(home, "copied", [("user", "a backoff that both have")])
    link(data_dir, dev)
    first = memory.search_sessions(query="backoff", max_bytes=2_200)
    assert first.remaining >= 2
    assert b"quokka" not in stored_in(data_dir / "continuations")
    assert not (dev.data_dir / "continuations").exists()

    sent = [hit.session_id for hit in first.hits]
    forgotten = next(each for each in ("d0", "d1", "d2", "d3") if each not in sent)
    dev.memory.forget_transcript(path=forgotten)
    rest = memory.continue_result(token=first.continuation)
    everything = {"mine", "copied", "d0", "d1", "d2", "d3"}
    assert sorted(sent + [hit.session_id for hit in rest.hits]) == sorted(everything - {forgotten})


def test_a_conversation_on_another_machine_is_continued(network, memory, data_dir, monkeypatch):
    dev, texts = network.machine("dev"), [f"{n} " + "word " * 100 for n in range(4)]
    claude_session(dev.home, "long", [("user", text.strip()) for text in texts])
    link(data_dir, dev)
    pointer = memory.search_sessions(query="word").hits[0].pointer
    first = memory.get_session(path=pointer, max_bytes=2_000)
    rest = memory.continue_result(token=first.continuation)
    assert [row.text[0] for row in first.messages + rest.messages] == [*"0123"]
    assert b"word word" not in stored_in(data_dir / "continuations")
    monkeypatch.setattr("mnemolog.commands.transcripts.outline.PAGE_MESSAGES_MAX", 3)
    assert memory.outline_session(path=pointer).places == [0, 1, 2, 3]


def clone_of(project, folder):
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", "-C", project]
    for words in (["init"], ["commit", "--allow-empty", "-m", "first"], ["clone", ".", folder]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    return folder


def test_recall_does_not_say_that_nothing_matches_where_it_could_not_look(machines, data_dir):
    [down] = machines("down")
    link(data_dir, down)
    down.stop()
    assert "down could not be searched" in output_of("recall billing --host down")


def test_recall_finds_the_project_by_its_first_commit_and_counts_a_fact_once(network, data_dir):
    dev = network.machine("dev")
    theirs = Memory(dev.data_dir, project_dir=clone_of(os.curdir, dev.home / "checkout"))
    memory = Memory()
    for each in (memory, theirs):
        tell(each, FACT)
    tell(theirs, "billing:System --owned_by--> Ines:Person")
    tell(theirs, "billing:System --uses--> Kafka:Technology", dataset="other")
    link(data_dir, dev)

    assert len(memory.recall("billing").facts) == 1 and dev.logins == 0
    first = memory.recall("billing", host="all", max_bytes=800)
    assert statuses(first.coverage) == [("dev", "ok")]
    assert b"Ines" not in stored_in(data_dir / "continuations")
    facts = first.facts + memory.continue_result(token=first.continuation).facts
    assert sorted((row.target, row.host) for row in facts) == [("Ines", "dev"), ("Redis", None)]
    assert "  dev: billing --uses--> Kafka" in output_of("recall billing -d other --host dev")
    assert "no dataset there stands for third" in mnemolog("recall x -d third --host dev").err


def test_another_machines_weak_rows_are_given_too(network, data_dir, real_model):
    dev = network.machine("dev")
    dev.log_in(f"unset MNEMOLOG_MODEL; export HF_HOME={os.environ['HF_HOME']} HF_HUB_OFFLINE=1")
    theirs = Memory(dev.data_dir)
    tell(theirs, "billing:System --stores_data_in--> Postgres:Technology", dataset="shop")
    query = {"query": "which volcano charges a fee", "datasets": ["shop"]}
    link(data_dir, dev)
    [weak] = theirs.recall(**query).nearest
    found = Memory().recall(**query, host="dev").nearest
    assert [(row.id, row.host) for row in found] == [(weak.id, "dev")]


def test_without_remotes_none_of_their_code_is_imported():
    for line in ("transcripts search backoff", "recall backoff"):
        outcome = spawned(line, PYTHONPROFILEIMPORTTIME="1")
        assert outcome.code == 0 and "mnemolog.commands.runtime.call" in outcome.err
        assert "commands.remotes" not in outcome.err
