"""A write that was queued before an erasure does not bring back what was erased."""

import hashlib
from pathlib import Path

import pytest

from mnemolog.ledger.errors import Conflict
from mnemolog.ledger.sharing.messages import SharedLog
from support import nats
from support.facts import arguments_for, tell, triples
from support.replicas import pair
from support.repositories import git, repository
from support.traces import traces

NAME = "Quillon"


@pytest.fixture
def url(nats_server):
    return f"{nats_server.url}/team"


@pytest.fixture
def machines(url, tmp_path, clock):
    return pair(url, tmp_path, clock)


def assert_gone(folder, text=NAME):
    assert traces(folder, text) == []
    for form in (text, text.lower()):
        for digest in (each(form.encode()) for each in (hashlib.sha256, hashlib.blake2b)):
            assert traces(folder, digest.hexdigest()[:16]) == []


@pytest.mark.parametrize("seen", [True, False])
@pytest.mark.parametrize("choice", [{"entity": NAME}, {"text": NAME.upper()}])
def test_what_was_erased_stays_gone_and_the_rest_is_stored(machines, tmp_path, choice, seen):
    a, b = machines
    tell(a, f"api:System --owned_by--> {NAME}:Person")
    if seen:
        b.sync()
    with b.offline():
        facts = (f"{NAME}:Person --likes--> tea:Concept", "api:System --uses--> Redis:Technology")
        b.remember(**arguments_for(*facts))
        b.remember(source_text=f"ask {NAME.lower()} about it")
        b.remember(source_text="oolong")
    a.erase(**choice, yes=True)

    partly, wholly = b.sync().refused

    assert "a part" in partly.refusal and "erasure" in wholly.refusal
    assert triples(a.get_graph().facts) == ["api uses Redis"] and a.recall("oolong").chunks
    assert_gone(tmp_path)
    with pytest.raises(Conflict, match="left nothing"):
        b.sync(retry=[wholly.id])
    assert b.sync(discard=[partly.id, wholly.id]).refused == []


@pytest.mark.parametrize("choice", [{"session_id": "s"}, {"whole_dataset": True}])
def test_an_erased_session_or_dataset_does_not_go_on(machines, tmp_path, choice):
    a, b = machines
    a.session_add_turn(session_id="s", role="user", text="hello")
    with b.offline():
        b.session_add_turn(session_id="s", role="user", text=NAME)
    a.erase(**choice, yes=True)
    assert len(b.sync().refused) == 1 and a.list_sessions().sessions == []
    assert_gone(tmp_path)


def test_a_waiting_write_loses_a_path_that_only_its_digest_has(machines):
    (folder := Path("zq7secret").resolve()).mkdir()
    (folder / "a.py").write_text("one\n")
    b = machines[1]
    git(repository(Path.cwd()), "add", ".")
    with b.offline():
        assert b.remember(source_text="Mind it.", evidence="a.py:1").queued
        assert traces(b.folder, "zq7secret")
        b.erase(text="zq7secret", yes=True)
        assert traces(b.folder, "zq7secret") == []


def test_a_refused_write_is_redacted_by_any_call(machines, tmp_path):
    a, b = machines
    with b.offline():
        b.remember(relations=[{"source": NAME, "name": "likes", "target": "tea"}])
    assert NAME in b.sync().refused[0].refusal
    a.remember(source_text=NAME)
    a.erase(text=NAME, yes=True)
    b.get_graph()
    assert_gone(tmp_path)


def test_an_erasure_that_wins_the_race_with_a_waiting_write_is_heeded(
    machines, tmp_path, monkeypatch
):
    (a, b), publish, erasures = machines, SharedLog.publish, [NAME]
    a.remember(source_text=NAME)
    with b.offline():
        b.remember(source_text=f"ask {NAME}")

    def overtaken(log, *arguments, **options):
        if erasures:
            a.erase(text=erasures.pop(), yes=True)
        return publish(log, *arguments, **options)

    monkeypatch.setattr(SharedLog, "publish", overtaken)
    assert len(b.sync().refused) == 1
    assert_gone(tmp_path)


def test_a_write_that_was_authored_after_the_erasure_stands(machines):
    a, b = machines
    a.remember(source_text=NAME)
    with b.offline():
        a.erase(text=NAME, yes=True)
        b.remember(source_text=f"{NAME} is back")
    assert b.sync().refused == [] and a.recall(NAME).chunks


@pytest.mark.parametrize("choice", [{"entity": NAME}, {"text": NAME}, {"session_id": NAME}])
def test_without_a_notice_what_is_known_goes_and_the_rest_is_held(
    machines, nats_server, tmp_path, choice
):
    a, b = machines
    if "session_id" in choice:
        a.session_start(session_id=NAME)
    else:
        tell(a, f"api:System --owned_by--> {NAME}:Person")
    b.sync()
    with b.offline():
        b.session_add_turn(session_id=choice.get("session_id", "s"), role="user", text=f"{NAME}?")
        b.remember(source_text="oolong")
    a.erase(**choice, yes=True)
    nats.ask(nats_server.url, lambda jetstream: jetstream.delete_stream("mnemolog_team_mail"))
    _, harmless = b.sync().refused
    assert_gone(tmp_path)
    assert not a.recall("oolong").chunks
    assert len(b.sync(retry=[harmless.id]).refused) == 1 and a.recall("oolong").chunks


def test_the_erasers_own_refused_write_goes_and_the_reply_says_so(machines, tmp_path):
    a, _ = machines
    with a.offline():
        a.forget(entity=NAME)
    a.remember(source_text=NAME)
    assert "went too: 1" in a.erase(text=NAME, yes=True).warnings[0]
    assert a.sync().refused == []
    assert_gone(tmp_path)


def test_a_write_that_follows_a_set_aside_is_redacted_too(machines, url, tmp_path):
    a, b = machines
    a.remember(source_text=NAME)
    with b.offline():
        b.remember(source_text=f"ask {NAME}")
        b.remember(source_text="oolong")
    a.erase(text=NAME, yes=True)
    assert len(b.join(url=url, set_aside=True, dataset="fresh").refused) == 1
    assert a.recall("oolong").chunks
    assert_gone(tmp_path)


def test_a_dataset_that_never_held_a_text_is_not_told_it(machines, nats_server):
    a, _ = machines
    a.remember(source_text=NAME, dataset="user")
    before = len(nats.messages(nats_server.url, "mnemolog_team_mail"))
    assert a.erase(text=NAME, yes=True).erased
    assert len(nats.messages(nats_server.url, "mnemolog_team_mail")) == before


def test_a_notice_is_deleted_once_it_is_read(machines, nats_server):
    a, b = machines
    a.remember(source_text=NAME)
    a.erase(text=NAME, yes=True)
    b.get_graph()
    left = nats.messages(nats_server.url, "mnemolog_team_mail")
    assert {each.subject for each in left} == {"mnemolog.team.mail.key"}
