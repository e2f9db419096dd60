"""`serve --profile mnestic`: mnestic-mcp's tools, on notes and facts."""

import json
import os
import random

import anyio
import pytest
from mcp import Client, StdioServerParameters

from mnemolog.commands import Memory
from support.cli import COMMAND
from support.mnestic import Mnestic, ids
from support.prerequisites import shared

FACTS = {
    "db": "billing-service keeps invoices in PostgreSQL.",
    "auth": "Users sign in with short-lived JWT tokens.",
    "rule": "Never deploy on Fridays.",
    "owner": "Ines Varga owns billing-service.",
}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def server():
    return Mnestic()


def fill(server, texts=FACTS):
    return server.store_batch(items=[{"id": id, "text": text} for id, text in texts.items()])


def connect():
    arguments = [*COMMAND[1:], "serve", "--profile", "mnestic"]
    return Client(StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ)))


async def call(client, tool, **arguments):
    reply = await client.call_tool(tool, arguments)
    assert not reply.is_error, reply.content[0].text
    return json.loads(reply.content[0].text)


def test_tools_arguments_and_result_keys_are_the_peers(server):
    peer = json.loads(shared("peers/interfaces.json").read_text())["mnestic-mcp"]["tools"]
    listed = {tool.name: tool.input_schema for tool in server.tools.listing()}
    assert listed.keys() == peer.keys()
    for name, schema in listed.items():
        theirs, ours = peer[name]["args"], schema.get("properties", {})
        assert {k: v.get("default") for k, v in ours.items()} == {
            k: v.get("default") for k, v in theirs.items()
        }
        assert set(schema.get("required", ())) == {k for k, v in theirs.items() if v["required"]}
    results = {
        "store_batch": fill(server),
        "store_memory": server.store_memory(text="x"),
        "link": server.link(src="db", dst="auth"),
        "update": server.update(id="db", meta={"a": 1}),
        "delete": server.delete(id="rule"),
        "search": server.search(query="invoices", explain=True),
        "find_related": server.find_related(id="db"),
        "list_recent": server.list_recent(),
        "recall_as_of": server.recall_as_of(t="2999-01-01"),
        "stats": server.stats(),
    }
    for name, result in results.items():
        assert set(result) == set(peer[name]["result"]["keys"])
        for path, keys in peer[name]["result"].get("nested_keys", {}).items():
            assert set(result[path[:-2]][0] if path.endswith("[]") else result[path]) == set(keys)


@pytest.mark.anyio
async def test_two_servers_lose_no_write_and_a_third_continues_their_page():
    async def write(name):
        async with connect() as client, anyio.create_task_group() as group:

            async def one(n):
                await call(client, "store_memory", id=f"{name}{n}", text=f"memory {n} of {name}")
                await call(client, "update", id="shared", meta={f"{name}{n}": n})

            for n in range(10):
                group.start_soon(one, n)

    Mnestic().store_memory(id="shared", text="both write to this")
    async with anyio.create_task_group() as group:
        for name in "ab":
            group.start_soon(write, name)
    first = Mnestic().list_recent(n=50, max_bytes=800)
    async with connect() as client:
        rest = await call(client, "continue_result", token=first["continuation"])
        refused = await client.call_tool("continue_result", {"token": "nope"})
    rows = {row["id"]: row for row in first["memories"] + rest["memories"]}
    written = {f"{name}{n}" for name in "ab" for n in range(10)}
    assert rows.keys() == written | {"shared"}
    assert rows["shared"]["meta"].keys() == written
    assert refused.is_error


def test_ids_texts_and_relations_are_kept_as_given(server):
    odd = {" A  b ": "", "a b": "  two\nlines ", "王": "same", "王2": "same"}
    fill(server, odd)
    server.link(src="王", dst="王", rel="Refers To")
    assert {row["id"]: row["text"] for row in server.list_recent()["memories"]} == odd
    assert len(server.store_memory(text="no id")["id"]) == 32
    assert server.find_related(id="王") == {"related": []}
    assert server.stats()["links"] == 1


def test_update_merges_meta_and_store_replaces_it(server):
    first = server.store_memory(id="a", text="one", meta={"x": {"deep": 1}, "y": 2})
    server.update(id="a", meta='{"x": {"other": null}}')
    row = {"id": "a", "text": "one", "created_at": first["created_at"]}
    assert server.list_recent()["memories"] == [row | {"meta": {"x": {"other": None}, "y": 2}}]
    server.store_memory(id="a", text="two")
    assert server.list_recent()["memories"] == [row | {"text": "two", "meta": {}}]


def test_a_refused_call_stores_nothing(server, data_dir):
    for tool, arguments, words in [
        ("store_batch", {"items": [{"text": "a"}, {"id": "b"}]}, "items[1].text"),
        ("store_batch", {"items": [{"text": "a"}, {"text": "b", "id": "[erased]"}]}, "erased"),
        ("update", {"id": "gone", "text": "x"}, "no memory 'gone'"),
        ("link", {"src": "a", "dst": "b"}, "no memory 'a'"),
        ("find_related", {"id": "a"}, "no memory 'a'"),
        ("search", {"query": "a", "mode": "fuzzy"}, "mode must be"),
        ("recall_as_of", {"t": "03/06/2025"}, "03/06/2025"),
    ]:
        assert words in server.refusal(tool, **arguments)
    assert server.store_batch(items=[]) == {"ids": [], "count": 0, "created_at": None}
    assert server.search(query="a")["results"] == []
    assert server.recall_as_of(t="2999-01-01", query="a")["memories"] == []
    assert not (data_dir / "datasets").exists()


@pytest.mark.parametrize("mode", ["auto", "keyword", "semantic", "hybrid"])
def test_search_after_an_update_finds_the_new_text_only_and_needs_no_model(server, mode):
    fill(server)
    assert ids(server.search(query="Ines", mode=mode)) == ["owner"]
    server.update(id="owner", text="Mara Quill owns billing-service.")
    assert ids(server.search(query="Mara", mode=mode)) == ["owner"]
    assert ids(server.search(query="Ines", mode=mode)) == []
    assert ids(server.search(query="rule", mode=mode)) == []  # an id is not text


def test_a_long_memory_is_one_row_and_crowds_out_no_other(server):
    long = "Kafka Kafka Kafka lags. " * 3_000
    fill(server, {"long": long, "short": "Somebody once spoke of Kafka, among many other things."})
    found = server.search(query="kafka", k=2, max_bytes=10**6)
    assert ids(found) == ["long", "short"]
    assert found["results"][0]["text"] == long


def test_a_deleted_id_starts_afresh(server):
    fill(server)
    old = server.update(id="db", meta={"kind": "fact"})["updated_at"]
    server.link(src="db", dst="auth")
    assert [server.delete(id="db"), server.delete(id="db")] == [
        {"deleted": True},
        {"deleted": False},
    ]
    new = server.store_memory(id="db", text="Now MySQL.")
    assert server.list_recent(n=1)["memories"] == [new | {"text": "Now MySQL.", "meta": {}}]
    assert new["created_at"] > old
    assert ids(server.find_related(id="auth")) == ids(server.search(query="invoices")) == []
    assert server.recall_as_of(t=old, query="invoices")["memories"][0]["meta"] == {"kind": "fact"}


def test_meaning_words_and_links_add_up_to_the_score(real_model):
    server = Mnestic()
    fill(server)
    server.link(src="db", dst="rule")
    by_meaning = server.search(query="how do people authenticate", k=1)
    assert (by_meaning["mode_used"], ids(by_meaning)) == ("hybrid", ["auth"])
    (same,) = server.search(query=FACTS["rule"], mode="semantic", k=1)["results"]
    assert (same["id"], same["score"]) == ("rule", pytest.approx(0, abs=0.01))

    found = server.search(query="invoices", explain=True)
    legs = {}
    for row, told in zip(found["results"], found["explain"]["per_result"], strict=True):
        legs[row["id"]] = {each["leg"]: each["rank"] for each in told["contributions"]}
        assert (told["id"], told["fused_score"]) == (row["id"], row["score"])
        assert sum(each["raw_score"] for each in told["contributions"]) == pytest.approx(
            row["score"]
        )
    assert legs["db"] == {"semantic": 1, "text": 1}
    assert legs["rule"]["graph"] == 1
    alone = server.search(query="invoices", explain=True, expand_graph=False)
    assert set(alone["explain"]["legs"]) == {"semantic", "text"}


def test_the_past_is_ranked_by_meaning_too(real_model):
    server = Mnestic()
    then = fill(server)["created_at"]
    server.delete(id="auth")
    assert ids(server.recall_as_of(t=then, query="login authentication")) == ["auth"]
    assert ids(server.recall_as_of(t=then, query="database for bills"))[0] == "db"


def test_the_past_has_the_phrase_first_then_shared_words(server):
    texts = {"a": "Deploys need a review.", "b": "Friday deploys", "c": "Lunch", "d": "redeploys"}
    then = fill(server, texts)["created_at"]
    server.update(id="b", text="Nothing")
    assert ids(server.recall_as_of(t=then, query="friday DEPLOYS")) == ["b", "a"]
    assert "d" in ids(server.recall_as_of(t=then, query="deploys"))
    assert server.recall_as_of(t="2001-01-01") == {"as_of": "2001-01-01T00:00:00Z", "memories": []}
    assert server.recall_as_of(t="2001-01-01T09:00+02:00")["as_of"] == "2001-01-01T09:00:00+02:00"


def test_a_walk_gives_the_cheapest_path_within_its_depth(server):
    chance, names = random.Random(8), "abcdefghij"
    fill(server, dict.fromkeys(names, "x"))
    weights = {(*chance.sample(names, 2),): chance.choice([-1, 0.5, 1, 9]) for _ in range(16)}
    for (src, dst), weight in weights.items():
        server.link(src=src, dst=dst, weight=100)
        server.link(src=src, dst=dst, weight=weight)
    for start in names:
        costs = {start: 0}
        for depth in (1, 2, 3):
            before = dict(costs)
            for ends, weight in weights.items():
                for here, there in (ends, ends[::-1]):
                    if here in before:
                        costs[there] = min(costs.get(there, 99), before[here] + max(weight, 0))
            rows = server.find_related(id=start, max_depth=depth, weighted=True)["related"]
            assert {start: 0} | {row["id"]: row["cost"] for row in rows} == costs
            assert [row["cost"] for row in rows] == sorted(row["cost"] for row in rows)
    assert len(server.find_related(id="a", max_nodes=3)["related"]) == 2


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("list_recent", {"n": 30}),
        ("search", {"query": "数据库", "k": 30, "explain": True}),
        ("recall_as_of", {"t": "2999-01-01", "query": "数据库", "k": 30}),
        ("find_related", {"id": "m0"}),
    ],
)
def test_pages_fit_in_bytes_and_add_up_to_the_whole(server, tool, arguments):
    fill(server, {f"m{n}": "数据库由王伟负责" * 8 for n in range(12)})
    for n in range(1, 12):
        server.link(src="m0", dst=f"m{n}")
    whole = ids(server.call(tool, **arguments))
    pages = [server.call(tool, max_bytes=1_000, **arguments)]
    server.store_memory(id="later", text="数据库")
    while pages[-1].get("truncated"):
        assert pages[-1]["note"]
        pages.append(Mnestic().continue_result(token=pages[-1]["continuation"], max_bytes=1_000))
    assert len(pages) > 3
    assert [id for page in pages for id in ids(page)] == whole
    for page in pages:
        assert len(json.dumps(page, ensure_ascii=False, separators=(",", ":")).encode()) <= 1_000


def test_a_later_page_leaves_out_what_was_deleted(server):
    fill(server, dict.fromkeys("abc", "x" * 600))
    first = server.list_recent(max_bytes=1)
    assert (ids(first), first["oversized_item"], first["remaining"]) == (["a"], True, 2)
    server.delete(id="b")
    server.store_memory(id="b", text="another")
    assert ids(server.continue_result(token=first["continuation"])) == ["c"]


def test_a_page_of_another_profile_is_refused(server):
    fill(server, dict.fromkeys("abc", "invoices " * 60))
    token = Memory().recall("invoices", max_bytes=1_000).continuation
    assert "another profile's" in server.refusal("continue_result", token=token)


def test_it_is_one_memory_with_remember_and_recall(server):
    memory = Memory()
    note = memory.remember(source_text="Backups run at night.").note_id
    fill(server)
    server.link(src="db", dst=note, rel="Depends On", weight=7)
    assert ids(server.search(query="backups")) == ids(server.find_related(id="db")) == [note]
    assert [chunk.key for chunk in memory.recall(query="invoices").chunks] == ["db"]
    assert [fact.relation for fact in memory.get_graph().facts] == ["Depends On"]
    memory.undo(seq=memory.get_graph().seq)
    assert ids(server.find_related(id="db")) == []


def test_what_a_forgotten_entity_hides_is_hidden_from_then_on(server):
    memory = Memory()
    memory.remember(source_text="Lee reviews.", entities=[{"name": "Lee", "type": "Person"}])
    then = server.list_recent()["memories"][0]["created_at"]
    memory.forget(entity="Lee")
    assert len(ids(server.recall_as_of(t=then))) == 1
    assert ids(server.recall_as_of(t="2999-01-01")) == ids(server.list_recent()) == []
