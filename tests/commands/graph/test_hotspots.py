"""One source with several values for one relation."""

import pytest

from mnemolog.commands.graph.hotspots import HOTSPOT_FACTS_MAX
from mnemolog.commands.graph.remember import HOTSPOT_FACTS_REPORTED_MAX
from support.facts import arguments_for, tell

ANA, BO = "api:System --owned_by--> Ana:Person", "api:System --owned_by--> Bo:Person"


def values(hotspots):
    return [sorted(fact.object for fact in each.facts) for each in hotspots]


def everywhere(memory):
    """What `remember`, `contradiction_candidates` and `maintain` each report; they must agree."""
    reply = memory.remember(**arguments_for(BO))
    around = memory.contradiction_candidates(entity_names=["api"])
    found = values(memory.maintain().hotspots)
    assert values(reply.hotspots) == values(around.hotspots) == found
    return found


def test_a_second_value_makes_one(memory):
    assert memory.remember(**arguments_for(ANA)).hotspots == []
    assert everywhere(memory) == [["Ana", "Bo"]]
    [hotspot] = memory.maintain().hotspots
    api = next(entity for entity in memory.get_graph().entities if entity.name == "api")
    assert (hotspot.key, hotspot.subject_relation) == (
        f"hotspot:{api.id}:owned_by",
        "api --owned_by",
    )


@pytest.mark.parametrize("dates", [{"valid_to": "2020"}, {"valid_from": "2031"}])
def test_a_value_that_does_not_hold_now_makes_none(memory, dates):
    tell(memory, ANA, **dates)
    assert everywhere(memory) == []


def test_two_terms_of_one_value_make_none(memory):
    tell(memory, BO, valid_from="2020")
    tell(memory, BO, valid_from="2022")
    assert everywhere(memory) == []


@pytest.mark.parametrize("how", ["supersede", "forget", "declare", "merge", "dismiss"])
def test_each_way_to_settle_one(memory, how):
    ana, bo = tell(memory, ANA), tell(memory, BO)
    key = memory.maintain().hotspots[0].key
    {
        "supersede": lambda: memory.supersede(old_relation_id=ana, new_relation_id=bo, reason="x"),
        "forget": lambda: memory.forget(entity="Ana"),
        "declare": lambda: memory.declare_functional_relations(names=["owned_by"]),
        "merge": lambda: memory.merge_entities(keep="Bo", drop="Ana"),
        "dismiss": lambda: memory.dismiss_candidate(key=key, reason="They share it."),
    }[how]()
    assert everywhere(memory) == []


def test_a_merge_can_make_one(memory):
    tell(memory, "gateway:System --owned_by--> Ana:Person")
    tell(memory, BO)
    memory.merge_entities(keep="api", drop="gateway")
    assert everywhere(memory) == [["Ana", "Bo"]]


@pytest.mark.parametrize(
    "fact", ["api:System --contains--> {}:Component", "build:Procedure --leads_to--> {}:Procedure"]
)
def test_parts_and_branches_of_a_procedure_are_expected_to_be_many(memory, fact):
    assert memory.remember(**arguments_for(*map(fact.format, ("lint", "test")))).hotspots == []
    assert memory.maintain().hotspots == []


@pytest.mark.parametrize(
    ("relation", "targets"),
    [
        ("uses", ("Redis", "Kafka")),
        ("depends_on", ("auth", "billing")),
        ("calls", ("api v1", "api v2")),
        ("talks_to", ("auth", "billing")),
        ("supports_version", ("3.11", "3.12")),
        ("has_maintainers", ("Ana", "Bo")),
        ("usa", ("Redis", "Kafka")),
    ],
)
def test_a_list_is_no_hotspot(memory, relation, targets):
    reply = memory.remember(
        **arguments_for(*(f"a:System --{relation}--> {t}:Concept" for t in targets))
    )
    assert (reply.hotspots, reply.warnings, memory.maintain().hotspots) == ([], [], [])


@pytest.mark.parametrize(
    ("relation", "targets"),
    [
        ("is_owned_by", ("Ana", "Bo")),
        ("has_owner", ("Ana", "Bo")),
        ("default_branch", ("main", "master")),
        ("primary_store", ("MySQL", "Postgres")),
        ("waits", ("30s", "2 minutes")),
        ("pins", ("v1.2", "1.3.0")),
    ],
)
def test_a_relations_words_or_its_values_show_that_it_has_one(memory, relation, targets):
    reply = memory.remember(
        **arguments_for(*(f"a:System --{relation}--> {t}:Concept" for t in targets))
    )
    assert values(reply.hotspots) == values(memory.maintain().hotspots) == [sorted(targets)]


def test_later_facts_about_the_source_do_not_hide_one(memory):
    tell(memory, ANA), tell(memory, BO)
    memory.remember(**arguments_for(*(f"api --rel{n}--> Ana" for n in range(40))))
    assert everywhere(memory) == [["Ana", "Bo"]]


def test_only_so_many_values_are_shown(memory):
    reply = memory.remember(
        **arguments_for(*(f"a:System --owned_by--> b{n}:Person" for n in range(40)))
    )
    assert len(reply.hotspots[0].facts) == HOTSPOT_FACTS_REPORTED_MAX
    assert len(memory.maintain().hotspots[0].facts) == HOTSPOT_FACTS_MAX
