"""What is written apart from a stream stays apart from it."""

import pytest

from mnemolog.commands import Memory
from mnemolog.ledger.errors import Conflict
from support import nats
from support.cli import mnemolog, output_of


@pytest.fixture
def url(nats_server):
    return f"{nats_server.url}/team"


@pytest.fixture
def team(url, tmp_path):
    machine = Memory(tmp_path / "team")
    machine.remember(source_text="tea")
    machine.share(url=url)
    return machine


@pytest.fixture
def apart(team, url):
    machine = Memory()
    machine.join(url=url)
    machine.unshare()
    return machine


def texts(machine, word):
    return [chunk.text for chunk in machine.recall(word).chunks]


@pytest.mark.parametrize("verb", ["join", "share"])
@pytest.mark.parametrize("write", ["remember --text oolong", "erase --all --yes"])
def test_a_write_made_after_unshare_is_not_published(team, apart, url, verb, write):
    head = team.verify().head
    output_of(write)
    refusal = mnemolog(f"{verb} {url}")
    assert team.sync().head == head
    assert "--set-aside" in refusal.err and "--publish" in refusal.err
    assert not apart.remember(source_text="still private").queued and team.sync().head == head


def test_setting_aside_keeps_a_private_write_private(team, apart, url):
    old = apart.remember(source_text="oolong").dataset
    assert apart.join(url=url, set_aside=True).set_aside == old
    assert texts(team, "oolong") == [] and texts(apart, "tea") == ["tea"]
    assert apart.recall("oolong", datasets=[old]).chunks


def test_a_private_write_is_published_on_request(team, apart, url):
    apart.remember(source_text="oolong")
    output_of(f"share {url} --publish")
    assert texts(team, "oolong") == ["oolong"]


def test_a_dataset_that_was_not_written_to_joins_again(team, apart, url):
    team.remember(source_text="oolong")
    apart.join(url=url)
    assert texts(apart, "oolong") == ["oolong"]


def test_what_was_shared_on_one_server_does_not_follow_a_join_to_another(
    team, apart, url, tmp_path
):
    other = nats.Server(tmp_path / "other").start()
    try:
        apart.share(url=f"{other.url}/team")
        apart.remember(source_text="oolong")
    finally:
        other.stop()
    with pytest.raises(Conflict, match="nothing has been sent"):
        apart.join(url=url)
    assert texts(team, "oolong") == []


def test_what_waits_for_a_namesake_on_another_server_is_not_handed_on(team, url, tmp_path):
    other, mine = nats.Server(tmp_path / "other").start(), Memory()
    try:
        mine.share(url=f"{other.url}/team")
    finally:
        other.stop()
    assert mine.remember(source_text="oolong").queued
    mine.join(url=url, set_aside=True)
    assert texts(team, "oolong") == []
