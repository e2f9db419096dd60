"""`serve --profile memento`: Memento's tools, doing what its manual says of them."""

import math

import pytest

from support.graph_peers import (
    assert_same_arguments,
    entity,
    names,
    recorded_tools,
    relation,
    serving,
    triples,
)

pytestmark = pytest.mark.anyio

DAY_MS = 86_400_000
USES = relation("api", "uses", "db")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
async def peer(clock):
    async with serving("memento", clock) as peer:
        await peer.create_entities(entities=[entity("api", "service", "v1"), entity("db", "store")])
        await peer.create_relations(relations=[USES | {"confidence": 0.8, "metadata": {"by": "a"}}])
        yield peer


def observing(name, *texts):
    return {"observations": [{"entityName": name, "contents": texts}]}


async def test_the_listing_and_the_results_have_mementos_shapes(peer):
    recorded, listed = recorded_tools("memento-mcp"), (await peer.client.list_tools()).tools
    assert [tool.name for tool in listed] == list(recorded)
    for tool in listed:
        assert_same_arguments(tool.input_schema, recorded[tool.name]["args"])
    calls = {
        "create_entities": {"entities": [entity("web")]},
        "create_relations": {"relations": [relation("web", "calls", "api")]},
        "add_observations": observing("api", "v2"),
        "get_relation": USES,
        "read_graph": {},
        "search_nodes": {"query": ""},
        "open_nodes": {"names": ["api", "db"]},
        "semantic_search": {"query": "api db"},
        "get_entity_history": {"entityName": "api"},
        "get_graph_at_time": {"timestamp": 2e12},
        "get_decayed_graph": {},
    }
    for tool, arguments in calls.items():
        found, shape = await getattr(peer, tool)(**arguments), recorded[tool]["result"]
        if shape["type"] == "array":
            assert list(found[0]) == shape["item_keys"], tool
        else:
            assert list(found) == shape["keys"], tool
        for key, keys in shape.get("nested_keys", {}).items():
            assert list(found[key.removesuffix("[]")][0]) == keys, tool


async def test_what_memento_drops_in_silence_is_kept_or_reported(peer):
    assert await peer.create_entities(entities=[entity("api", "service", "v1", "fast")]) == []
    assert (await peer.open_nodes(names=["api"]))["entities"][0]["observations"] == ["v1", "fast"]
    assert await peer.create_relations(relations=[relation("api", "uses", "x"), USES]) == []
    assert peer.warnings() == ["there is no entity 'x', so a relation was skipped"]
    assert (await peer.add_observations(**observing("x", "y")))["result"] == []
    assert peer.warnings() == ["there is no entity 'x'; create it first"]


async def test_zero_is_a_value_and_an_update_keeps_what_it_omits(peer):
    said = await peer.update_relation(relation=USES | {"strength": 0})
    assert said == "Relation updated successfully"
    found = await peer.get_relation(**USES)
    assert (found["strength"], found["confidence"], found["metadata"]["by"]) == (0, 0.8, "a")
    (made,) = await peer.create_relations(relations=[relation("db", "x", "api", confidence=0)])
    assert (made["strength"], made["confidence"]) == (None, 0)
    unknown = relation("db", "uses", "api")
    assert (await peer.refusal("update_relation", relation=unknown)).startswith("not_found")
    assert (await peer.refusal("get_relation", **unknown)).startswith("not_found")
    assert "relation.strength must be less than or equal to 1" in await peer.refusal(
        "update_relation", relation=USES | {"strength": 2}
    )


async def test_an_entitys_history_outlives_it(peer):
    await peer.add_observations(**observing("api", "v2", "v3"))
    await peer.add_observations(**observing("api", "v2"))
    await peer.delete_observations(deletions=[{"entityName": "api", "observations": ["v1"]}])
    await peer.delete_entities(entityNames=["api"])
    await peer.create_entities(entities=[entity("api", "reborn")])
    history = await peer.get_entity_history(entityName="api")
    assert [(each["version"], each["observations"]) for each in history] == [
        (1, ["v1"]),
        (2, ["v1", "v2", "v3"]),
        (3, ["v2", "v3"]),
        (1, []),
    ]
    assert [each["validTo"] for each in history[:2]] == [e["validFrom"] for e in history[1:3]]
    assert history[2]["validFrom"] < history[2]["validTo"] < history[3]["validFrom"]
    for version in history:
        assert version in (await peer.get_graph_at_time(timestamp=version["validFrom"]))["entities"]
    between = await peer.get_graph_at_time(timestamp=history[2]["validTo"])
    assert (names(between), triples(between)) == (["db"], [])
    assert await peer.get_entity_history(entityName="API") == []


async def test_a_relations_history_outlives_it_and_its_ends(peer):
    await peer.update_relation(relation=USES | {"confidence": 0.4})
    await peer.delete_relations(relations=[USES])
    await peer.create_relations(relations=[USES | {"confidence": 1}])
    await peer.delete_entities(entityNames=["db"])
    history = await peer.get_relation_history(**USES)
    assert [each["confidence"] for each in history] == [0.8, 0.4, 1]

    async def confidences(at):
        return [r["confidence"] for r in (await peer.get_graph_at_time(timestamp=at))["relations"]]

    assert [await confidences(each["validFrom"]) for each in history] == [[0.8], [0.4], [1]]
    assert [await confidences(each["validTo"]) for each in history] == [[0.4], [], []]


async def test_a_callers_start_dates_a_creation_but_not_into_the_future(peer, clock):
    old, late = entity("old") | {"validFrom": 1e12, "id": "x"}, entity("late") | {"createdAt": 9e12}
    made = await peer.create_entities(entities=[old, late])
    assert made[0]["createdAt"] == 1e12
    assert made[1]["createdAt"] <= clock.now // 1000
    assert names(await peer.get_graph_at_time(timestamp=1e12)) == ["old"]
    assert names(await peer.get_graph_at_time(timestamp=1e12 - 1)) == []


async def test_a_merge_and_an_undo_show_in_the_versions(peer, memory, clock):
    await peer.create_entities(entities=[entity("postgres", "store", "v16")])
    before = clock() // 1000
    memory.merge_entities(keep="postgres", drop="db")
    assert triples(await peer.read_graph()) == [("api", "uses", "postgres")]
    assert triples(await peer.get_graph_at_time(timestamp=before)) == [("api", "uses", "db")]
    assert len(await peer.get_relation_history(**relation("api", "uses", "postgres"))) == 1
    assert len(await peer.get_relation_history(**USES)) == 1
    await peer.delete_entities(entityNames=["api"])
    memory.undo(seq=memory.history().seq)
    (only,) = await peer.get_entity_history(entityName="api")
    assert only["validTo"] is None
    now = await peer.get_graph_at_time(timestamp=clock() // 1000)
    assert now | {"timeTaken": 0} == await peer.read_graph() | {"timeTaken": 0}


async def test_erased_text_is_in_no_version(peer, memory, clock):
    await peer.create_entities(entities=[entity("Quill", "person", "hi")])
    await peer.add_observations(**observing("api", "ask Quill"))
    await peer.update_relation(relation=USES | {"metadata": {"by": "Quill"}})
    await peer.create_relations(relations=[relation("Quill", "owns", "api")])
    then = clock() // 1000
    await peer.delete_observations(deletions=[{"entityName": "api", "observations": ["ask Quill"]}])

    async def everything():
        return [
            await peer.read_graph(),
            await peer.get_graph_at_time(timestamp=then),
            await peer.get_entity_history(entityName="api"),
            await peer.get_entity_history(entityName="Quill"),
            await peer.get_relation_history(**USES),
        ]

    assert all("Quill" in str(each) for each in await everything())
    memory.erase(text="Quill", yes=True)
    assert "Quill" not in str(await everything())
    assert names(await peer.read_graph()) == ["api", "db"]


@pytest.mark.parametrize(
    ("days_on", "half_life_days", "expected"),
    [(None, None, 0.4), (30, None, 0.2), (900, None, 0.1), (-60, None, 0.8), (None, 15, 0.2)],
)
async def test_confidence_fades(peer, clock, days_on, half_life_days, expected):
    await peer.create_relations(relations=[relation("db", "serves", "api", strength=0.5)])
    clock.advance(days=30)
    graph = await peer.get_decayed_graph(
        reference_time=days_on and clock.now // 1000 + days_on * DAY_MS,
        decay_factor=half_life_days and math.log(0.5) / (half_life_days * DAY_MS),
    )
    found = [(each["confidence"], each["strength"]) for each in graph["relations"]]
    assert found == [(expected, None), (None, 0.5)]
    info = graph["diagnostics"]["decay_info"]
    assert info["halfLifeDays"] == pytest.approx(half_life_days or 30)
    assert info["decayFactor"] * info["halfLifeDays"] * DAY_MS == pytest.approx(math.log(0.5))
    assert (await peer.get_relation(**USES))["confidence"] == 0.8


async def test_an_update_or_a_factor_of_zero_stops_the_fading(peer, clock):
    clock.advance(days=60)
    assert (await peer.get_decayed_graph(decay_factor=0))["relations"][0]["confidence"] == 0.8
    assert "decay_factor is ln(0.5)" in await peer.refusal("get_decayed_graph", decay_factor=0.5)
    await peer.update_relation(relation=USES)
    assert (await peer.get_decayed_graph())["relations"][0]["confidence"] == 0.8


async def test_a_search_is_literal_and_gives_ten_with_names_first(peer):
    many = [entity(f"n{number}", "note", "about C++ (.*") for number in range(12)]
    await peer.create_entities(entities=[*many, entity("c++", "language")])
    found = await peer.search_nodes(query="C++")
    assert (names(found)[:2], len(names(found)), found["total"]) == (["c++", "n0"], 10, 13)
    assert (await peer.search_nodes(query="(.*"))["total"] == 12
    assert names(await peer.search_nodes(query="a.i")) == []
    assert triples(await peer.search_nodes(query="api")) == []


async def test_with_no_model_a_semantic_search_goes_by_words(peer):
    async def search(query, **options):
        return names(await peer.semantic_search(query=query, **options))

    await peer.add_observations(**observing("api", "sends invoices"))
    await peer.add_observations(**observing("db", "keeps invoices and refunds"))
    assert await search("invoice refunds") == ["db", "api"]
    assert await search("invoice refunds", hybrid_search=False, limit=1) == ["db"]
    assert await search("invoice refunds", min_similarity=0.8) == ["db"]
    await peer.delete_observations(
        deletions=[{"entityName": "api", "observations": ["sends invoices"]}]
    )
    assert await search("invoices") == ["db"]
    refusal = await peer.refusal("get_entity_embedding", entity_name="db")
    assert refusal.startswith("model_unavailable")


async def test_a_type_filter_reaches_past_many_better_matches(peer):
    crowd = [entity(f"invoice {number}", "paper") for number in range(250)]
    await peer.create_entities(entities=[*crowd, entity("Bo", "person", "now and then an invoice")])
    found = await peer.semantic_search(query="invoice", entity_types=["person"])
    assert names(found) == ["Bo"]


async def test_the_weight_and_the_threshold_steer_a_semantic_search(real_model, clock):
    async with serving("memento", clock) as peer:

        async def search(query, **options):
            return names(await peer.semantic_search(query=query, **options))

        assert await search("anything") == []
        await peer.create_entities(
            entities=[
                entity("Rex", "pet", "a puppy that barks and fetches sticks"),
                entity("Watch", "tool", "kernel timer daemon, restarts hung servers, alias dog"),
                entity("Ledger", "system", "stores invoices"),
            ]
        )
        assert await search("dog", semantic_weight=0.9, min_similarity=0.65) == ["Rex", "Watch"]
        assert await search("dog", semantic_weight=0.1, min_similarity=0.65) == ["Watch", "Rex"]
        assert await search("dog", semantic_weight=0) == ["Watch"]
        assert await search("dog", entity_types=["pet"]) == ["Rex"]
        assert await search("dog", hybrid_search=False, min_similarity=0.95) == []
        assert len(await search("dog", min_similarity=0)) == 3
        assert await search("erupting lava", min_similarity=0.65) == []
        await peer.add_observations(**observing("Ledger", "named after a volcano"))
        assert await search("erupting lava", min_similarity=0.65) == ["Ledger"]
        found = await peer.get_entity_embedding(entity_name="Rex")
        assert len(found["embedding"]) == found["dimensions"]
        assert math.hypot(*found["embedding"]) == pytest.approx(1, abs=1e-3)
