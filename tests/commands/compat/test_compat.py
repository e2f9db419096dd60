"""The verbatim decisions as histories, and the versions that are read off their events."""

import pytest

from mnemolog.commands.compat.catalog import PROFILE_OPERATIONS
from mnemolog.commands.compat.entities import assertions, writes
from mnemolog.commands.compat.entities.lookup import entity_named
from mnemolog.commands.compat.entities.versions import EntityLifetime, edges_at_time
from mnemolog.commands.compat.entities.writes import NewEntity, NewRelation, Observations, Triple
from mnemolog.commands.execution.catalog import OPERATIONS
from mnemolog.commands.runtime.arguments import parse_arguments
from mnemolog.commands.runtime.draft import Draft
from mnemolog.ledger import events
from mnemolog.ledger.clock import DAY
from mnemolog.ledger.errors import InvalidInput, NotFound
from mnemolog.mcp_server.server import tools_for
from mnemolog.projections.state import State
from support.histories import NEW, NOW, entities, fact, functional, given, id_of
from support.ledgers import workspace_of

API, DB, F1 = id_of("api"), id_of("db"), id_of("f1")
DANGLING = events.EntityCreated(id=DB, name="db", type="")


def creating(*new, **options):
    return writes.CreateEntities(entities=new, **options)


def relating(*triple, **details):
    return writes.CreateRelations(relations=[NewRelation(*triple, **details)])


def test_a_name_is_taken_as_it_is_spelt():
    given(*entities("api")).when(creating(NewEntity(" API", "web thing", ["", "a", "a"]))).then(
        events.EntityCreated(id=NEW[0], name=" API", type="web thing"),
        events.ObservationAdded(id=NEW[1], entity=NEW[0], text=""),
        events.ObservationAdded(id=NEW[2], entity=NEW[0], text="a"),
    )


def test_a_known_entity_is_passed_over_unless_it_is_to_be_extended():
    again, history = NewEntity("api", "other", ["fast"]), given(*entities("api"))
    assert history.when(creating(again)).then_nothing().entities == []
    history.when(creating(again, extend_known=True)).then(
        events.ObservationAdded(id=NEW[0], entity=API, text="fast")
    )


def test_the_mark_of_erasure_is_no_name():
    given().when(creating(NewEntity("[erased]", "t"))).then_refused(InvalidInput, "erased name")


def test_an_unknown_end_dangles_until_it_is_created():
    given(*entities("api")).when(relating("api", "Stores data in", "db")).then(
        events.EntityCreated(id=NEW[0], name="db", type=""),
        events.FactAsserted(id=NEW[1], source=API, relation="Stores data in", target=NEW[0]),
    )
    noting = writes.AddObservations(observations=[Observations("db", ["big"])])
    given(DANGLING).when(noting).then_refused(NotFound, "no entity 'db'")
    given(DANGLING).when(creating(NewEntity("db", "store"))).then(
        events.EntityMentioned(id=DB, type="store")
    )


def test_a_dangling_end_goes_with_its_last_relation():
    history = [*entities("api"), DANGLING, fact(F1, "api uses db")]
    deleting = writes.DeleteRelations(relations=[Triple("api", "uses", "db")])
    forgotten, dropped = events.FactForgotten(id=F1), events.EntityForgotten(id=DB)
    given(*history).when(deleting).then(forgotten, dropped)
    given(*history, fact(id_of("f2"), "api reads db")).when(deleting).then(forgotten)
    given(*history).when(writes.DeleteEntities(names=["api", "api", "nobody"])).then(
        events.EntityForgotten(id=API), dropped
    )


def test_a_repeated_relation_adds_only_what_differs():
    history = given(*entities("api", "db"), fact(F1, "api uses db", strength=0.5, confidence=1.0))
    history.when(relating("api", "uses", "db", strength=0.5), after=9 * DAY).then_nothing()
    history.when(relating("api", "uses", "db", strength=0.5, confidence=0.0)).then(
        events.FactReinforced(id=F1, confidence=0.0)
    )


def test_an_update_that_changes_nothing_still_renews_an_old_relation():
    history = given(*entities("api", "db"), fact(F1, "api uses db", confidence=1.0))
    update = writes.UpdateRelation(relation=NewRelation("api", "uses", "db"))
    history.when(update).then_nothing()
    history.when(update, after=2 * DAY).then(events.FactReinforced(id=F1))
    given(*entities("api", "db")).when(update).then_refused(NotFound, "no relation 'uses'")


def test_a_relation_that_has_ended_can_be_stated_anew():
    history = given(*entities("api", "db"), fact(F1, "api uses db", 2020, 2021))
    history.when(relating("api", "uses", "db")).then(fact(NEW[0], "api uses db"))


@pytest.fixture
def draft():
    return Draft("test", State.empty(), NOW)


def test_original_times_date_the_versions(draft):
    api = assertions.create_entity(draft, "api", "service", 10).id
    assertions.add_observations(draft, api, ["late"], 30)
    assertions.add_observations(draft, api, ["early", "brief"], 20)
    assertions.delete_observations(draft, api, ["brief"], 40)
    assertions.delete_entity(draft, "api", 50)
    life = EntityLifetime(draft.graph, api)
    assert [(v.since, v.until, v.observations) for v in map(life.version, (1, 2, 3, 4))] == [
        (10, 20, []),
        (20, 30, ["early", "brief"]),
        (30, 40, ["late", "early", "brief"]),
        (40, 50, ["late", "early"]),
    ]
    assert (life.at(9), life.at(49).version, life.at(50)) == (None, 4, None)


def test_a_functional_relation_has_one_value_at_each_time(draft):
    draft.emit(functional("owned_by"))
    assertions.state_relation(draft, "api", "owned_by", "ana", 10)
    assertions.state_relation(draft, "api", "owned_by", "bo", 20)
    assert isinstance(draft.entries[-1].event, events.FactSucceeded)
    owners = [[edge.target.name for edge in edges_at_time(draft.graph, t)] for t in (9, 15, 20)]
    assert owners == [[], ["ana"], ["bo"]]


def test_an_entity_may_be_created_with_no_type(draft):
    assertions.create_entity(draft, "api", "")
    assert entity_named(draft.graph, "api").type == ""
    assert not assertions.create_entity(draft, "api", "service").new


def test_the_writes_can_be_found_by_name_and_are_no_public_operations():
    assert PROFILE_OPERATIONS.keys().isdisjoint(OPERATIONS)
    write = PROFILE_OPERATIONS["verbatim_delete_entities"]
    stored = parse_arguments(write, write.tool, {"names": ["api"]})
    given(*entities("api")).when(stored).then(events.EntityForgotten(id=API))


def test_remember_gives_a_dangling_end_its_type(memory):
    relation = {"from": "billing", "to": "auth", "relationType": "calls"}
    tools_for(workspace_of(memory), "memory").call("create_relations", {"relations": [relation]})
    assert memory.maintain().stale_summaries == []
    assert memory.history(entity="auth").events[-1].text == "auth"
    result = memory.remember(entities=[{"name": "auth", "type": "System"}])
    assert (result.entities[0].type, result.warnings) == ("System", [])
