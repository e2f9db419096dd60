"""`serve --profile memory`: the reference server's tools, through the SDK's own client."""

import json
import os
from contextlib import AsyncExitStack

import anyio
import pytest
from mcp import Client, StdioServerParameters

from mnemolog.projections.graph import rows
from mnemolog.projections.tables.versioned_view import View
from support.cli import COMMAND, mnemolog
from support.facts import arguments_for
from support.graph_peers import (
    Peer,
    assert_same_arguments,
    entity,
    names,
    recorded_tools,
    relation,
    serving,
    triples,
)

pytestmark = pytest.mark.anyio

ENTITIES = [
    entity("billing", "software project", "listens on 8443", 'says "hi"\n  twice '),
    entity("Billing", "team"),
    entity("Zoë", "person", "写代码"),
]
RELATIONS = [
    relation("Zoë", "MAINTAINS", "billing"),
    relation("billing", "calls", "billing"),
    relation("billing", "stores data in", "postgres"),
]


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
async def peer(clock):
    async with serving("memory", clock) as peer:
        assert await peer.create_entities(entities=ENTITIES) == ENTITIES
        assert await peer.create_relations(relations=RELATIONS) == RELATIONS
        yield peer


async def test_the_listing_is_the_reference_servers(peer):
    recorded, listed = recorded_tools("server-memory"), (await peer.client.list_tools()).tools
    assert [tool.name for tool in listed] == list(recorded)
    for tool in listed:
        assert_same_arguments(tool.input_schema, recorded[tool.name]["args"])
        hints = tool.annotations.model_dump(by_alias=True, exclude_none=True)
        assert hints == recorded[tool.name]["annotations"]


async def test_the_graph_comes_back_as_it_was_given(peer):
    graph = {"entities": ENTITIES, "relations": RELATIONS}
    assert await peer.read_graph() == peer.reply.structured_content == graph
    (resource,) = (await peer.client.list_resources()).resources
    assert resource.uri == "memory://knowledge-graph"
    assert json.loads((await peer.client.read_resource(resource.uri)).contents[0].text) == graph


async def test_repeats_are_skipped_and_append_nothing(peer, memory):
    before = memory.history().seq
    assert await peer.create_entities(entities=[entity("billing", "other", "new")]) == []
    assert peer.reply.structured_content == {"entities": []}
    assert await peer.create_relations(relations=RELATIONS) == []
    assert peer.reply.structured_content == {"relations": []}
    assert memory.history().seq == before
    added = await peer.add_observations(
        observations=[{"entityName": "Zoë", "contents": ["写代码", "likes tea"]}]
    )
    assert added == [{"entityName": "Zoë", "addedObservations": ["likes tea"]}]
    assert peer.reply.structured_content == {"results": added}


async def test_an_unknown_entity_refuses_the_whole_call(peer):
    both = [{"entityName": name, "contents": ["x"]} for name in ("Zoë", "postgres")]
    assert await peer.refusal("add_observations", observations=both) == (
        "not_found: there is no entity 'postgres'; create it first"
    )
    assert (await peer.read_graph())["entities"] == ENTITIES


async def test_a_dangling_end_becomes_an_entity_when_it_is_created(peer):
    assert await peer.open_nodes(names=["postgres"]) == {"entities": [], "relations": []}
    assert names(await peer.search_nodes(query="postgres")) == []
    await peer.create_entities(entities=[entity("redis"), entity("postgres", "database")])
    assert names(await peer.read_graph())[-2:] == ["redis", "postgres"]
    assert (await peer.open_nodes(names=["postgres"]))["relations"] == RELATIONS[2:]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("BILL", ["billing", "Billing"]),
        ("ware pro", ["billing"]),
        ("代", ["Zoë"]),
        (".*", []),
        ("", ["billing", "Billing", "Zoë"]),
    ],
)
async def test_a_search_is_for_one_substring(peer, query, found):
    assert names(await peer.search_nodes(query=query)) == found


async def test_a_name_is_looked_up_without_a_scan(peer, monkeypatch):
    used, links = set(), View.links
    monkeypatch.setattr(View, "links", lambda s, i, *k, **o: used.add(i) or links(s, i, *k, **o))
    opened = await peer.open_nodes(names=["Zoë", "zoë", "Zoë"])
    assert opened == {"entities": ENTITIES[2:], "relations": RELATIONS[:1]}
    await peer.create_entities(entities=[entity("redis")])
    await peer.create_relations(relations=[relation("Zoë", "runs", "redis")])
    await peer.delete_entities(entityNames=["redis", "nobody"])
    assert rows.ENTITIES_BY_NAME in used
    assert used.isdisjoint({rows.ALL_ENTITIES, rows.ALL_FACTS})


async def test_deletes_hide_and_history_keeps(peer, memory):
    gone = [{"entityName": n, "observations": ["listens on 8443"]} for n in ("billing", "nobody")]
    said = await peer.delete_observations(deletions=gone)
    assert said == "Observations deleted successfully"
    assert peer.reply.structured_content == {"success": True, "message": said}
    await peer.delete_relations(relations=[RELATIONS[1], relation("a", "b", "c")])
    await peer.delete_entities(entityNames=["Zoë", "nobody"])
    await peer.create_entities(entities=[entity("Zoë", "person")])
    graph = await peer.read_graph()
    assert [len(each["observations"]) for each in graph["entities"]] == [1, 0, 0]
    assert graph["relations"] == RELATIONS[2:]
    assert "写代码" in str(memory.history(entity="Zoë").events)


async def test_what_remember_wrote_is_there_as_it_holds_now(peer, memory):
    memory.declare_functional_relations(names=["owned_by"])
    memory.remember(entities=[{"name": "api", "type": "System", "description": "The front door"}])
    memory.remember(**arguments_for("api --owned_by--> Ana:Person", valid_from="2024"))
    memory.remember(**arguments_for("api --owned_by--> Bo:Person", valid_from="2025"))
    found = await peer.search_nodes(query="front door")
    assert found["entities"] == [entity("api", "System", "The front door")]
    assert triples(found) == [("api", "owned_by", "Bo")]
    await peer.delete_observations(
        deletions=[{"entityName": "api", "observations": ["The front door"]}]
    )
    assert names(await peer.search_nodes(query="front door")) == []


async def test_our_own_tools_cope_with_what_it_wrote(peer, memory, tmp_path):
    await peer.create_entities(entities=[entity("", "", ""), entity(" ../x ", "a/b", " ")])
    await peer.create_relations(relations=[relation("", "", " ../x ")])
    assert "stores data in" in [fact.relation for fact in memory.recall("postgres data").facts]
    page = tmp_path / "memory.md"
    for line in ("maintain", "log", "history billing", f"export --format markdown -o {page}"):
        outcome = mnemolog(line)
        assert outcome.code == 0, (line, outcome.err)
    assert "listens on 8443" in page.read_text()


async def test_lists_may_come_as_json_and_secrets_are_masked(peer):
    token = "ghp_" + "a1B2c3" * 6
    (made,) = await peer.create_entities(entities=json.dumps([entity("[ci]", "job", token)]))
    assert made["name"] == "[ci]"
    assert token not in made["observations"][0]
    assert "secrets were masked" in peer.warnings()[0]


@pytest.mark.parametrize(
    ("tool", "arguments", "saying"),
    [
        ("create_entities", {"entities": [{"name": "x"}]}, "add entities[0].entityType"),
        ("create_entities", {"entities": ["x"]}, "entities[0] must be an object"),
        ("open_nodes", {"names": "[oops"}, "names is not valid JSON"),
        ("open_nodes", {"names": [1]}, "names[0] must be a valid string"),
        ("open_nodes", {"names": ["x"] * 10_001}, "names has 10,001 items"),
        ("open_node", {}, "did you mean 'open_nodes'"),
    ],
)
async def test_bad_arguments_are_named(peer, tool, arguments, saying):
    refusal = await peer.refusal(tool, **arguments)
    assert refusal.startswith("invalid_input")
    assert saying in refusal


async def test_servers_on_stdio_keep_every_concurrent_write():
    async def write(peer, number, claims):
        claims.extend(await peer.create_entities(entities=[entity("shared"), entity(number)]))
        await peer.add_observations(observations=[{"entityName": "shared", "contents": [number]}])

    async with AsyncExitStack() as stack:
        clients, claims = [], []
        for profile in ("memory", "memento"):
            arguments = [*COMMAND[1:], "serve", "--profile", profile]
            server = StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ))
            clients.append(await stack.enter_async_context(Client(server)))
        async with anyio.create_task_group() as group:
            for number in range(20):
                group.start_soon(write, Peer(clients[number % 2]), str(number), claims)
        graph = await Peer(clients[0]).read_graph()
    assert sorted(names(graph)) == sorted(each["name"] for each in claims)
    assert (len(claims), len(graph["entities"][0]["observations"])) == (21, 20)
