"""Which names are proposed as one thing, by `maintain` and in the reply to `remember`."""

from itertools import product

import pytest

from mnemolog.commands.graph import duplicates
from mnemolog.commands.graph.remember import DUPLICATES_REPORTED_MAX

ALIKE = [
    ("auth service", "auth-service"),
    ("auth_service", "AuthService"),
    ("service, auth", "auth service"),
    ("Node.js", "nodejs"),
    ("eu-west-1", "EU West 1"),
    ("Inês Araújo", "Ines Araujo"),
    ("Postgres SQL", "PostgreSQL"),
    ("Postgres", "PostgreSQL"),
    ("AWS", "Amazon Web Services"),
    ("CI", "continuous integration"),
    ("Kubernetes", "Kuberentes"),
    ("Elasticsearch", "Elastcsearch"),
    ("payment gateway", "paymnet gateway"),
    ("colour picker", "color picker"),
    ("feature flag", "feature flags"),
    ("retry policy", "retry policies"),
    ("API", "APIs"),
    ("key", "keys"),
    ("box", "boxes"),
    ("order service", "acme-order-service"),
    ("OrderService", "@acme/order-service"),
    ("parser", "Parser component"),
    ("CLI", "CLI tool"),
    ("billing", "the billing service"),
    ("auth service", "the auth service"),
]
DISTINCT = [
    ("C++", "C#"),
    ("api v1", "api v2"),
    ("api", "api v2"),
    ("auth service", "auth client"),
    ("auth service", "auth library"),
    ("auth", "auth client"),
    ("billing", "billing database"),
    ("order service", "purchase order service"),
    ("order-service", "legacy-order-service"),
    ("acme-order-service", "acme-user-service"),
    ("C", "C++"),
    ("Objective-C", "Objective-C++"),
    ("Notepad", "Notepad++"),
    ("A* search", "A search"),
    ("eu-west-1", "eu-west-2"),
    ("eu-west-1", "eu-east-1"),
    ("v1.2", "v2.1"),
    ("v1.2", "v12"),
    ("Python 3.11", "Python 3.12"),
    ("service-a", "service-b"),
    ("service", "service-a"),
    ("encoder", "decoder"),
    ("video frame encoder", "video frame decoder"),
    ("sync payment worker", "async payment worker"),
    ("authn gateway", "authz gateway"),
    ("user service", "username service"),
    ("HTTP", "HTTPS"),
    ("csv to json", "json to csv"),
    ("Java", "JavaScript"),
    ("Maria Silva", "Mario Silva"),
    ("plans", "plane"),
    ("ci", "continuous integration"),
    ("2025-01-02", "2025-02-01"),
    ("3 June 2025", "3 July 2025"),
    ("कमल", "कमाल"),
    ("バス", "パス"),
    ("🚀 team", "🔥 team"),
    ("???", "!!!"),
]


def add(memory, *names, type="System"):
    return memory.remember(entities=[{"name": name, "type": type} for name in names])


def pairs(found):
    return [{each.keep.name, each.drop.name} for each in found]


def proposals(memory, names, types=("System", "System")):
    """By `remember` and by `maintain`, whichever name comes first: all four must agree."""
    found = []
    for dataset, step in (("forwards", 1), ("backwards", -1)):
        for name, type in list(zip(names, types, strict=True))[::step]:
            reply = memory.remember(entities=[{"name": name, "type": type}], dataset=dataset)
        found += [pairs(reply.near_duplicates), pairs(memory.maintain(dataset=dataset).consolidate)]
    assert found == found[:1] * 4
    return found[0]


@pytest.mark.parametrize("names", ALIKE, ids=" / ".join)
def test_two_spellings_of_one_thing_are_proposed(memory, names):
    assert proposals(memory, names) == [set(names)]


@pytest.mark.parametrize("names", DISTINCT, ids=" / ".join)
def test_two_things_are_not(memory, names):
    assert proposals(memory, names) == []


@pytest.mark.parametrize(
    "names",
    [
        ("2025-01-02", "2025-01-03"),
        ("01/02/2025", "01.02.2025"),
        ("March 3, 2025", "3 March 2025"),
        ("next Tuesday", "next Thursday"),
        ("Monday", "Mondays"),
    ],
    ids=" / ".join,
)
def test_dates_never_are(memory, names):
    assert proposals(memory, names, ("Date", "Date")) == []


@pytest.mark.parametrize(
    ("names", "proposed"),
    [
        (("auth service", "auth-service"), 1),
        (("parser", "Parser component"), 1),
        (("Kubernetes", "Kuberentes"), 0),
        (("user service", "user"), 0),
    ],
)
def test_across_types_only_the_same_words_count(memory, names, proposed):
    assert len(proposals(memory, names, ("System", "Concept"))) == proposed


def test_remember_would_keep_the_known_name_and_maintain_the_most_mentioned(memory):
    add(memory, "Postgres")
    reply = add(memory, "PostgreSQL")
    assert reply.near_duplicates[0].keep.name == "Postgres"
    assert "merge" in reply.warnings[0]
    assert memory.maintain().consolidate[0].keep.name == "PostgreSQL"
    assert add(memory, "Postgres").near_duplicates == []
    assert memory.maintain().consolidate[0].keep.name == "Postgres"


def test_a_merge_settles_a_pair_and_the_alias_is_still_compared(memory):
    add(memory, "identity", "auth service")
    memory.merge_entities(keep="identity", drop="auth service")
    assert pairs(add(memory, "auth-service").near_duplicates) == [{"identity", "auth-service"}]
    assert pairs(memory.maintain().consolidate) == [{"identity", "auth-service"}]
    memory.merge_entities(keep="identity", drop="auth-service")
    assert memory.maintain().consolidate == []


def test_four_spellings_take_three_merges(memory):
    add(memory, "order service", "order-service", "OrderService", "acme-order-service")
    proposed = memory.maintain().consolidate
    assert len(proposed) == 3
    for pair in proposed:
        memory.merge_entities(keep=pair.keep.name, drop=pair.drop.name)
    assert len(memory.get_graph().entities) == 1


def test_a_dismissed_pair_is_in_neither_list(memory):
    [pair] = add(memory, "auth service", "auth-service").near_duplicates
    memory.dismiss_candidate(key=pair.key, reason="One is the team.")
    assert memory.maintain().consolidate == []
    assert memory.memify_candidates(kind="consolidate").candidates == []


def test_a_forgotten_name_is_not_proposed(memory):
    add(memory, "auth service")
    memory.forget(entity="auth service")
    assert add(memory, "auth-service").near_duplicates == []
    assert memory.maintain().consolidate == []


def test_initials_that_fit_many_names_point_to_none(memory):
    add(
        memory,
        *(f"{word} service" for word in ["auth", "audit", "alert", "asset", "admin", "agent"]),
    )
    assert add(memory, "AS").near_duplicates == []
    assert memory.maintain().consolidate == []


def test_a_reply_names_only_a_few(memory):
    reply = add(memory, *(f"node{mark}{n}" for n in range(30) for mark in " -"))
    assert "left out (near_duplicates: 1 or more)" in reply.warnings[0]
    proposals = [warning for warning in reply.warnings if "may be" in warning]
    assert len(reply.near_duplicates) == len(proposals) == DUPLICATES_REPORTED_MAX


def test_a_typo_is_found_in_a_crowd_without_comparing_all_pairs(memory, monkeypatch):
    crowd = [f"payments-{''.join(each)}-service" for each in product("bdgkmprt", repeat=3)]
    typo = {"payments-ledger-service", "payments-legder-service"}
    add(memory, *crowd, *typo)
    compared, likeness = [], duplicates.likeness
    monkeypatch.setattr(duplicates, "likeness", lambda *two: compared.append(1) or likeness(*two))
    assert pairs(memory.maintain().consolidate) == [typo]
    assert len(compared) < 10 * len(crowd)
