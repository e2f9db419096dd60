"""`mnemolog serve --http`: a real process, the SDK's client, and each guard."""

import json
import os
import signal
import socket
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from urllib.parse import urlsplit

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from starlette.requests import Request
from starlette.responses import Response

from mnemolog.commands import Memory
from mnemolog.commands.runtime.limits import REQUEST_BYTES_MAX
from mnemolog.mcp_server.loopback import Guard
from support.cli import COMMAND, SECONDS_MAX, mnemolog

STABLE = "a-token-that-a-host-keeps"
WRITE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "tools/call",
    "params": {"name": "remember", "arguments": {"source_text": "Let in"}},
}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@dataclass
class Running:
    process: subprocess.Popen
    first_line: str
    url: str
    token: str

    @property
    def port(self):
        return urlsplit(self.url).port

    def send(self, body=None, method="POST", path="/mcp", **headers):
        """A header that is None is left out."""
        usual = {
            "Authorization": f"Bearer {self.token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        connection = HTTPConnection("127.0.0.1", self.port, timeout=SECONDS_MAX)
        sent = {name: value for name, value in (usual | headers).items() if value is not None}
        connection.request(method, path, body or json.dumps(WRITE), sent)
        response = connection.getresponse()
        reply = response.status, json.loads(response.read())
        connection.close()
        assert not any(name.lower().startswith("access-control") for name in response.headers)
        return reply

    def client(self, mode="auto"):
        http = httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {self.token}"}, trust_env=False
        )
        return Client(streamable_http_client(self.url, http_client=http), mode=mode)


@contextmanager
def running(*arguments, port=0, **environment):
    with subprocess.Popen(
        [*COMMAND, "serve", "--http", "--port", str(port), *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | environment,
        text=True,
    ) as process:
        try:
            line = process.stdout.readline()
            assert line, process.stderr.read()
            words = list(json.loads(line).values()) if "--json" in arguments else line.split()
            yield Running(process, line, words[0], environment.get("MNEMOLOG_TOKEN", words[-1]))
        finally:
            process.kill()


@pytest.mark.anyio
async def test_the_sdks_client_writes_and_reads_by_url():
    with running() as server:
        assert server.url == f"http://127.0.0.1:{server.port}/mcp"
        for mode in ("auto", "legacy"):
            async with server.client(mode) as client:
                assert "recall" in {tool.name for tool in (await client.list_tools()).tools}
                await client.call_tool("remember", {"source_text": f"Zoë came by {mode}"})
                found = await client.call_tool("recall", {"query": mode})
                assert json.loads(found.content[0].text)["chunks"][0]["text"].endswith(mode)
                assert (await client.call_tool("remember", {"sumary": "x"})).is_error
    assert len(Memory().recall("Zoë").chunks) == 2


@pytest.mark.anyio
async def test_a_peers_profile_is_served_with_its_resource():
    ann = {"name": "Ann", "entityType": "person", "observations": ["likes tea"]}
    with running("--profile", "memory", "--json") as server:
        async with server.client() as client:
            await client.call_tool("create_entities", {"entities": [ann]})
            listed = {tool.name: tool.output_schema for tool in (await client.list_tools()).tools}
            assert set(listed["read_graph"]["required"]) == {"entities", "relations"}
            assert "required" not in listed["create_entities"]  # its reply may be `queued`
            (resource,) = (await client.list_resources()).resources
            (graph,) = (await client.read_resource(resource.uri)).contents
            assert json.loads(graph.text) == {"entities": [ann], "relations": []}
            with pytest.raises(MCPError, match="there is no resource"):
                await client.read_resource("memory://other")


def test_each_guard_turns_a_request_away_before_it_writes():
    with running() as server:
        port, token = server.port, server.token
        for status, request in (
            (401, {"Authorization": None}),
            (401, {"Authorization": "Bearer "}),
            (401, {"Authorization": f"Bearer {token[:-1]}"}),
            (401, {"Authorization": f"Bearer {token}é"}),
            (401, {"Authorization": f"Basic {token}"}),
            (401, {"Authorization": None, "Cookie": f"token={token}"}),
            (401, {"Authorization": None, "path": f"/mcp?token={token}"}),
            (421, {"Host": f"rebound.example:{port}"}),
            (421, {"Host": f"127.0.0.1.example:{port}"}),
            (421, {"Host": "127.0.0.1"}),
            (403, {"Origin": "https://page.example"}),
            (403, {"Origin": "null"}),
            (403, {"Origin": "http://localhost"}),
            (403, {"Origin": "https://page.example", "method": "OPTIONS"}),
            (404, {"path": "/sse"}),
            (413, {"body": json.dumps(WRITE) + " " * REQUEST_BYTES_MAX}),
            (413, {"body": iter([json.dumps(WRITE).encode(), b" " * REQUEST_BYTES_MAX])}),
            (400, {"body": "[" * 100_000}),
            (400, {"body": "not JSON"}),
        ):
            answered, reply = server.send(**request)
            assert (answered, "error" in reply) == (status, True), str(request)[:200]
        assert Memory().list_datasets().datasets == []

        ours = {"Host": f"LOCALHOST:{port}", "Origin": f"http://localhost:{port}"}
        longest = json.dumps(WRITE).ljust(REQUEST_BYTES_MAX)
        assert server.send(longest, **ours)[0] == 200
        assert Memory().recall("let in").chunks


def test_a_signal_ends_it_quietly_and_only_a_stable_token_outlives_it():
    tokens, port = [], 0
    for stop, environment in (
        (signal.SIGINT, {}),
        (signal.SIGTERM, {}),
        (signal.SIGTERM, {"MNEMOLOG_TOKEN": STABLE}),
    ):
        with running(port=port, **environment) as server:
            port = server.port
            assert STABLE not in server.first_line
            assert server.send()[0] == 200
            assert all(server.send(Authorization=f"Bearer {old}")[0] == 401 for old in tokens)
            tokens.append(server.token)
            with socket.create_connection(("127.0.0.1", port)):  # a host that is still connected
                server.process.send_signal(stop)
                assert server.process.communicate(timeout=SECONDS_MAX) == ("", "")
            assert server.process.returncode == 0


def test_a_busy_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        outcome = mnemolog(f"serve --http --port {port}")
    assert (outcome.code, outcome.out) == (1, "")
    assert f"port {port} is in use" in outcome.err


@pytest.mark.parametrize("token", ["short", "long enough but with spaces", "é" * 20])
def test_a_weak_or_unsendable_token_is_refused_and_not_echoed(monkeypatch, token):
    monkeypatch.setenv("MNEMOLOG_TOKEN", token)
    outcome = mnemolog("serve --http --port 0")
    assert outcome.code == 1
    assert "MNEMOLOG_TOKEN needs" in outcome.err
    assert token not in outcome.err


def test_a_port_without_http_is_a_mistake():
    assert mnemolog("serve --port 0").code == 2


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("status", "headers"),
    [
        (200, {"Authorization": f"Bearer {STABLE}"}),
        (401, {"Cookie": f"token={STABLE}", "Sec-Fetch-Site": "same-origin"}),
    ],
)
async def test_the_token_is_never_taken_from_a_cookie(status, headers):
    async def echo(scope, receive, send):
        await Response(await Request(scope, receive).body())(scope, receive, send)

    guarded = httpx2.ASGITransport(Guard(echo, 80, STABLE))
    async with httpx2.AsyncClient(transport=guarded) as client:  # no socket is opened
        reply = await client.post("http://localhost/", content="body", headers=headers)
    assert (reply.status_code, reply.text == "body") == (status, status == 200)


@pytest.mark.anyio
@pytest.mark.filterwarnings("ignore:resources/")
async def test_only_a_client_on_stdio_can_subscribe_and_it_hears_of_each_write():
    with running("--profile", "memory") as server:
        async with server.client("legacy") as client:
            assert not client.server_capabilities.resources.subscribe

    heard, uri = [], "memory://knowledge-graph"

    async def hear(message):
        heard.append(message.params.uri)

    arguments = [*COMMAND[1:], "serve", "--profile", "memory"]
    stdio = StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ))
    async with Client(stdio, mode="legacy", message_handler=hear) as client:
        for change in (client.subscribe_resource, client.unsubscribe_resource):
            await change(uri)
            await client.call_tool("delete_entities", {"entityNames": ["Ann"]})
            await client.call_tool("create_entities", {})
            await client.call_tool("read_graph", {})
    assert heard == [uri]
