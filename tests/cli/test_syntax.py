"""The fact syntax."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mnemolog.cli.syntax import Statement
from mnemolog.commands.graph.typed_names import Endpoint, parse_endpoints
from mnemolog.ledger.errors import InvalidInput
from support.facts import parse_fact


@pytest.mark.parametrize(
    "text",
    [
        "api:System --owned_by--> Ines:Person",
        "api:System--owned_by-->Ines:Person",
        "  api : System -- owned_by --> Ines : Person\n",
    ],
)
def test_spaces_are_optional(text):
    expected = Statement(Endpoint("api", "System"), "owned_by", Endpoint("Ines", "Person"))
    assert parse_fact(text) == expected


@pytest.mark.parametrize(
    ("text", "name", "type"),
    [
        ("billing", "billing", None),
        ("Ines de Sá:Person", "Ines de Sá", "Person"),
        ("std::Vec", "std::Vec", None),
        ("std::Vec:Component", "std::Vec", "Component"),
        ("localhost:8080", "localhost:8080", None),
        ("node:fs", "node:fs", None),
        ("ADR 7: use queues:Decision", "ADR 7: use queues", "Decision"),
    ],
)
def test_only_a_capitalised_last_word_is_a_type(text, name, type):
    assert parse_endpoints(text) == [Endpoint(name, type)]


def test_names_may_hold_dashes():
    fact = parse_fact("git push --force:Procedure --replaced_by--> --force-with-lease")
    assert (fact.source.name, fact.relation) == ("git push --force", "replaced_by")
    assert fact.target == Endpoint("--force-with-lease")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("billing is owned by Ines", "no --relation--> arrow"),
        ("a -uses-> b", "no --relation--> arrow"),
        ("a --> b", "no --relation--> arrow"),
        ("a --uses--> b, c --uses--> d", "more than one arrow"),
        ("a --uses--> b:Topic; c:Topic --uses--> d", "more than one arrow"),
        ("a <--knows--> b", "points both ways"),
        ("--uses--> b", "lacks a source"),
        ("a -- --> b", "lacks a source, a relation"),
        ("a --uses--> ", "or a target"),
    ],
)
def test_a_malformed_fact_is_refused_with_its_cause(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        parse_fact(text)


names = st.text("ab Z:-.,;'`#é語", min_size=1).filter(lambda n: n == n.strip())


@settings(derandomize=True, database=None, deadline=None)
@given(names, names)
def test_quoted_names_come_back_as_written(source, target):
    fact = parse_fact(f'"{source}":System --uses--> "{target}":Topic')
    assert fact == Statement(Endpoint(source, "System"), "uses", Endpoint(target, "Topic"))
