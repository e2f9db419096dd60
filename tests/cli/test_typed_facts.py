"""Facts as people type and paste them into `remember`."""

import re

import pytest

from support.cli import mnemolog

BOTH = [("api", "uses", "Redis"), ("api", "uses", "Postgres")]


def stored(*arguments):
    reply = mnemolog("remember --json", *arguments).json
    return [tuple(re.split(" --|--> ", row["fact"])) for row in reply["relations"]]


@pytest.mark.parametrize(
    "text",
    [
        "api:System --uses--> Redis:Technology, Postgres:Technology",
        "api:System --uses--> Redis:Technology; Postgres:Technology.",
        "api:System --uses--> Redis:Technology and Postgres:Technology",
        "api:System --uses--> [Redis:Technology,Postgres:Technology]",
        "api:System --uses--> `Redis`:Technology, and `Postgres:Technology`",
        'api:System --uses--> "Redis:Technology, Postgres:Technology"',
        "- api:System --uses--> Redis:Technology\r\n\r\n- api --uses--> Postgres:Technology\n",
    ],
)
def test_a_list_of_targets_is_a_fact_for_each(text):
    assert stored(text) == BOTH


def test_a_list_of_sources_is_a_fact_for_each():
    facts = stored("api:System, web:System --uses--> Redis:Technology")
    assert facts == [("api", "uses", "Redis"), ("web", "uses", "Redis")]


def test_a_list_of_lone_entities_is_an_entity_for_each():
    reply = mnemolog("remember --json --entity", '"order api":System, Ines:Person').json
    assert [row["name"] for row in reply["entities"]] == ["order api", "Ines"]


def test_a_chain_is_a_fact_for_each_arrow():
    facts = stored("web:System --calls--> order api:System --uses--> Redis:Technology")
    assert facts == [("web", "calls", "order api"), ("order api", "uses", "Redis")]


@pytest.mark.parametrize(
    "text",
    [
        '"order api":System --uses--> "Redis":Technology',
        "'order api:System' --uses--> 'Redis:Technology'.",
        "`order api`:System --`uses`--> `Redis`:Technology",
        "“order api”:System --uses--> ‘Redis’:Technology",
        "**order api**:System --uses--> **Redis**:Technology",
        "- order api:System --uses--> Redis:Technology",
        "* `order api:System --uses--> Redis:Technology`",
        "12. order api:System --uses--> Redis:Technology.",
        "- [x] order api:System --uses--> Redis:Technology,",
        "order api:System —uses—> Redis:Technology",
        "order api:System --uses→ Redis:Technology",
        "order api:System ---uses---> Redis:Technology",
        "```\norder api:System --uses--> Redis:Technology\n```",
    ],
)
def test_quotes_bullets_and_typeset_arrows_are_no_part_of_a_name(text):
    assert stored(text) == [("order api", "uses", "Redis")]


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ('"Smith, John"', "Smith, John"),
        ("Acme, Inc.", "Acme, Inc."),
        ("Map<K, V>", "Map<K, V>"),
        ("1,000 users", "1,000 users"),
        ("use queues, not cron", "use queues, not cron"),
        ("Research and Development", "Research and Development"),
        ("'\"quoted\"'", '"quoted"'),
        ('"fast" or "safe"', '"fast" or "safe"'),
        ("O'Brien's", "O'Brien's"),
        ("__init__", "__init__"),
        ("2019—2021 → now", "2019—2021 → now"),
    ],
)
def test_a_name_keeps_its_own_punctuation(typed, name):
    assert stored(f"{typed}:Topic --about--> api:System") == [(name, "about", "api")]


def test_a_known_name_with_a_comma_needs_no_quotes():
    stored('"Smith, John":Person --owns--> api:System')
    assert stored("api --run_by--> Smith, John") == [("api", "run_by", "Smith, John")]


@pytest.mark.parametrize(
    "targets", ["Redis, Postgres:Technology", "Redis:Technology / Postgres:Technology"]
)
def test_what_could_be_one_name_or_several_is_refused(targets):
    outcome = mnemolog("remember", f"api:System --uses--> {targets}")
    assert outcome.code and "could be one name or several" in outcome.err


def test_a_note_that_starts_with_a_bullet_is_left_alone():
    mnemolog("remember --text", "- buy milk")
    assert mnemolog("recall --json milk").json["chunks"][0]["text"] == "- buy milk"
