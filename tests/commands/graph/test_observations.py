"""Observations: short statements about one entity, each with an id."""

import pytest

from mnemolog.ledger.errors import InvalidInput, NotFound
from support.cli import output_of


def observe(memory, name, *texts):
    return memory.remember(entities=[{"name": name, "type": "System", "observations": texts}])


def observed(memory, **question):
    entities = memory.get_graph(**question).entities
    return {row.name: [each.text for each in row.observations] for row in entities}


def found(memory, query):
    return [row.name for row in memory.recall(query).entities]


def test_they_add_up_in_order_and_each_counts_once(memory):
    observe(memory, "api", "is slow", " is slow ")
    observe(memory, "api", "needs a restart", "is slow")
    assert observed(memory) == {"api": ["is slow", "needs a restart"]}


def test_a_blank_one_refuses_the_whole_call(memory):
    with pytest.raises(InvalidInput, match="blank"):
        observe(memory, "api", "is slow", " ")
    assert observed(memory) == {}


def test_recall_finds_the_entity_once_by_any_of_them(memory):
    observe(memory, "api", "slow on Mondays", "slow after a deploy")
    observe(memory, "web", "is fast")
    assert found(memory, "slow") == ["api"]


def test_forgetting_one_leaves_the_rest_and_the_past(memory):
    seq = observe(memory, "api", "is slow", "is old").seq
    id = memory.get_graph().entities[0].observations[0].id
    assert [memory.forget(observation_id=id).deleted for _ in range(2)] == [True, False]
    assert (observed(memory), found(memory, "slow")) == ({"api": ["is old"]}, [])
    assert observed(memory, as_of=f"@{seq}") == {"api": ["is slow", "is old"]}
    assert memory.history(entity="api").events[0].text == "api; is slow"


def test_an_unknown_id_is_refused(memory):
    with pytest.raises(NotFound, match="no observation"):
        memory.forget(observation_id=observe(memory, "api", "is slow").entities[0].id)


def test_they_follow_a_merge_and_go_with_their_entity(memory):
    observe(memory, "gateway", "is slow")
    observe(memory, "api", "is old")
    memory.merge_entities(keep="api", drop="gateway")
    assert (observed(memory), found(memory, "slow")) == ({"api": ["is slow", "is old"]}, ["api"])
    memory.forget(entity="api")
    observe(memory, "api")
    assert (observed(memory), found(memory, "slow")) == ({"api": []}, [])


def test_repeating_an_observation_appends_nothing(memory):
    entities = [{"name": "cache", "type": "System", "observations": ["Listens on 6379"]}]
    assert memory.remember(entities=entities).seq == memory.remember(entities=entities).seq


def test_recall_gives_the_best_of_many_and_counts_the_rest(memory):
    fillers = [f"remark {number}" for number in range(200)]
    observe(memory, "api", *fillers[:100], "times out in jobs/sync.py", *fillers[100:])
    for query in ("api times out", "jobs/sync.py"):
        [row] = memory.recall(query, limit=4).entities
        assert row.observations[0].text == "times out in jobs/sync.py"
        assert (len(row.observations), row.more_observations) == (4, 197)
    assert "    and 191 more observations\n" in output_of("recall api")
    assert len(observed(memory)["api"]) == 201
