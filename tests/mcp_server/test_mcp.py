"""`mnemolog serve`: through the SDK's own client, and on the bare wire."""

import json
import os
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import anyio
import pytest
from mcp import Client, StdioServerParameters

from mnemolog.commands import Memory
from mnemolog.commands.bootstrap import open_workspace
from mnemolog.commands.runtime.limits import BUDGET_BYTES_DEFAULT
from mnemolog.mcp_server.tools import Tools
from mnemolog.projections.embedding.models import DEFAULT_MODEL, Models
from mnemolog.projections.runner import Unusable
from mnemolog.projections.vectors.cache import VectorCache
from support.cli import COMMAND, SECONDS_MAX, imported
from support.facts import arguments_for
from support.ledgers import dataset_of


@pytest.fixture
def anyio_backend():
    return "asyncio"


def connect(mode="auto", profile="full"):
    arguments = [*COMMAND[1:], "serve", "--profile", profile]
    server = StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ))
    return Client(server, mode=mode)


def content(reply, *, is_error=False):
    (block,) = reply.content
    assert reply.is_error == is_error, block.text
    return json.loads(block.text)


@pytest.fixture
def tools():
    return Tools(open_workspace(channel="mcp"))


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_sdks_client_drives_the_main_job(mode):
    async with connect(mode) as client:

        async def call(tool, **arguments):
            return content(await client.call_tool(tool, arguments))

        async def owners(**clocks):
            found = await call("recall", query="who owns billing", **clocks)
            return [fact["target"] for fact in found["facts"]]

        names = {tool.name for tool in (await client.list_tools()).tools}
        assert {"remember", "recall", "history", "continue_result"} <= names
        await call("declare_functional_relations", names=["owned_by"])
        ines = arguments_for("billing:System --owned_by--> Inês:Person", valid_from="2025-01")
        before = await call("remember", **ines)
        bo = arguments_for("billing --owned_by--> Bo:Person", valid_from="2025-06")
        await call("remember", **bo)

        assert await owners() == ["Bo"]
        assert await owners(as_of=f"@{before['seq']}") == ["Inês"]
        assert await owners(valid_at="2025-03") == ["Inês"]
        latest = (await call("history", entity="billing"))["events"][0]
        assert (latest["action"], latest["channel"]) == ("supersede", "mcp")

        refused = await client.call_tool("remember", {"sumary": "x"})
        assert content(refused, is_error=True)["code"] == "invalid_input"

        Memory().remember(source_text="Another process wrote this")
        assert len((await call("recall", query="process"))["chunks"]) == 1
        assert await call("get_graph") == Memory().call("get_graph")


@pytest.mark.anyio
async def test_the_backlog_drains_in_the_background(semantic_memory, data_dir):
    cache = VectorCache(data_dir / "datasets" / "pets", Models(data_dir).load(DEFAULT_MODEL))

    def embedded():  # from the cache, since a recall would do the embedding itself
        with suppress(Unusable):
            return cache.contents().counts["chunk"]

    async with connect() as client:
        note = {"source_text": "The kitten sleeps on the sofa", "dataset": "pets"}
        content(await client.call_tool("remember", note))
        with anyio.fail_after(SECONDS_MAX):
            while not embedded():
                await anyio.sleep(0.05)
    assert semantic_memory.index(dataset="pets").embedded == 0
    assert len(semantic_memory.recall("cat napping", datasets=["pets"]).chunks) == 1


@pytest.fixture
def stalled_hub(monkeypatch, tmp_path):
    """A hub on loopback that never answers, and an empty cache. Set once it has been asked."""
    asked, over = threading.Event(), threading.Event()

    class Stall(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.set()
            over.wait()

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Stall) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "empty-cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        monkeypatch.delenv("MNEMOLOG_MODEL")
        yield asked
        over.set()
        hub.shutdown()


class Wire:
    """Speaks JSON-RPC by hand, so that a stray line on stdout cannot be passed over."""

    def __init__(self, process, log):
        self.process, self.log, self._id = process, log, 0

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def ask(self, method, **params):
        self._id += 1
        self.send(id=self._id, method=method, params=params)
        reply = json.loads(self.process.stdout.readline())
        assert (reply["jsonrpc"], reply["id"]) == ("2.0", self._id)
        return reply["result"]

    def initialize(self):
        client = {"name": "test", "version": "1"}
        self.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.send(method="notifications/initialized")

    def call(self, tool, **arguments):
        result = self.ask("tools/call", name=tool, arguments=arguments)
        return json.loads(result["content"][0]["text"])

    def hang_up(self):
        """The exit code, and whatever else reached stdout."""
        rest, _ = self.process.communicate(timeout=SECONDS_MAX)
        return self.process.returncode, rest


@pytest.fixture
def wire(stalled_hub, tmp_path):
    log = tmp_path / "stderr"
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1", "PYTHONIOENCODING": "cp1252"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        log.open("wb") as stderr,
        subprocess.Popen([*COMMAND, "serve"], env=environment, stderr=stderr, **pipes) as process,
    ):
        yield Wire(process, log)
        process.kill()


def test_initialize_needs_no_model_and_closing_stdin_ends_the_server(wire, stalled_hub):
    Memory().remember(source_text="Waiting to be embedded")
    wire.initialize()
    assert wire.ask("tools/list")["tools"]
    assert wire.hang_up() == (0, b"")
    packages = imported(wire.log.read_text())
    assert "mcp" in packages
    assert not packages & {"onnxruntime", "tokenizers", "huggingface_hub", "hnswlib", "numpy"}
    assert not stalled_hub.is_set()


def test_text_search_works_while_the_model_downloads(wire, stalled_hub):
    wire.initialize()
    wire.call("remember", source_text="Deploys go to 東京")
    first = wire.call("recall", query="deploy")
    assert stalled_hub.wait(SECONDS_MAX)
    for found in (first, wire.call("recall", query="東京")):
        assert [chunk["text"] for chunk in found["chunks"]] == ["Deploys go to 東京"]
        assert found["embedder"] == "none"
        assert "still downloading" in found["warnings"][0]
    assert wire.hang_up() == (0, b"")
    assert "Downloading the embedding model" in wire.log.read_text()


def schemas_in(schema):
    yield schema
    for inner in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        yield from schemas_in(inner)


def test_schemas_are_flat(tools):
    plain = {"type", "enum", "description", "default", "items", "properties", "required"}
    for tool in tools.listing():
        assert tool.description
        assert tool.input_schema["type"] == "object"
        for schema in schemas_in(tool.input_schema):
            assert set(schema) <= plain, tool.name
            assert schema["type"] in ("object", "array", "string", "integer", "number", "boolean")
            assert ("items" in schema) == (schema["type"] == "array")
            assert set(schema.get("required", ())) <= set(schema.get("properties", ()))


@pytest.mark.parametrize(
    ("profile", "tools_max", "bytes_max"), [("core", 10, 7_500), ("full", 40, 24_000)]
)
def test_a_profile_keeps_to_its_size(profile, tools_max, bytes_max):
    listing = Tools(open_workspace(), profile).listing()
    sent = [tool.model_dump(by_alias=True, exclude_none=True) for tool in listing]
    assert len(sent) <= tools_max
    assert len(json.dumps({"tools": sent}, separators=(",", ":"))) <= bytes_max


def test_every_tool_says_whether_it_only_reads_and_whether_it_destroys(tools):
    hints = {
        tool.name: (tool.annotations.read_only_hint, tool.annotations.destructive_hint)
        for tool in tools.listing()
    }
    assert set(hints.values()) == {(True, False), (False, False), (False, True)}
    assert hints["recall"] == hints["maintain"] == (True, False)
    assert hints["remember"] == hints["session_start"] == (False, False)
    assert hints["forget"] == (False, True)


@pytest.mark.anyio
async def test_the_core_profile_does_the_everyday_job_and_refuses_the_rest():
    async with connect(profile="core") as client:
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert {"remember", "recall", "undo", "continue_result"} <= names
        assert "get_graph" not in names
        content(await client.call_tool("remember", {"source_text": "Deploys are on Fridays"}))
        assert content(await client.call_tool("recall", {"query": "deploys"}))["chunks"]
        refused = content(await client.call_tool("get_graph", {}), is_error=True)
        assert "no tool 'get_graph'" in refused["message"]


@pytest.mark.parametrize(
    ("tool", "arguments", "code", "cause"),
    [
        ("remember", {"summary": "x", "tags": []}, "invalid_input", "no argument 'tags'"),
        ("remember", {"entities": "[{"}, "invalid_input", "entities is not valid JSON"),
        ("remember", {"summary": "\ud800"}, "invalid_input", "not valid Unicode"),
        ("remember", {"summary": "x", "dataset": ".."}, "invalid_input", "cannot name a dataset"),
        ("recall", {}, "invalid_input", "add query"),
        ("recal", {}, "invalid_input", "did you mean 'recall'"),
        ("rebuild", {}, "invalid_input", "no tool 'rebuild'"),
        ("forget", {"entity": "nobody"}, "not_found", "no entity 'nobody'"),
    ],
)
def test_a_refusal_sets_is_error_and_has_a_code(tools, data_dir, tool, arguments, code, cause):
    error = content(tools.call(tool, arguments), is_error=True)
    assert (error["code"], error["retryable"]) == (code, False)
    assert cause in error["message"]
    assert not data_dir.exists()


def test_arrays_and_objects_may_arrive_as_json_strings(tools):
    arguments = arguments_for("a:System --uses--> b:System") | {"metadata": {"tags": ["x"]}}
    strings = {name: json.dumps(value) for name, value in arguments.items()}
    content(tools.call("remember", strings | {"source_text": '["uses"]'}))
    found = content(tools.call("recall", {"query": "uses"}))
    assert found["facts"][0]["fact"] == "a --uses--> b"
    chunk = found["chunks"][0]
    assert (chunk["text"], chunk["metadata"]) == ('["uses"]', {"tags": ["x"]})


def test_a_wide_result_is_cut_by_default(tools):
    entities = [{"name": f"e{n}", "type": "Topic", "description": "語" * 200} for n in range(40)]
    tools.call("remember", {"entities": entities})
    reply = tools.call("get_graph", {"max_bytes": None})
    assert len(reply.content[0].text.encode()) <= BUDGET_BYTES_DEFAULT
    first = content(reply)
    rest = content(tools.call("continue_result", {"token": first["continuation"]}))
    assert first["entities"] + rest["entities"] == Memory().call("get_graph")["entities"]


@pytest.mark.anyio
async def test_a_write_that_must_wait_for_the_lock_leaves_the_server_answering(memory):
    memory.remember(source_text="first")
    async with connect() as client, anyio.create_task_group() as tasks:
        replies = []

        async def write():
            replies.append(content(await client.call_tool("remember", {"source_text": "second"})))

        with dataset_of(memory).store.lock.exclusive():
            tasks.start_soon(write)
            await anyio.sleep(0.2)
            with anyio.fail_after(20):  # sooner than the write would give up
                await client.list_tools()
            assert replies == []
    assert [reply["seq"] for reply in replies] == [3]
