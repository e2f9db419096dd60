"""Drives the `memory` and `memento` profiles through the SDK's own client, in this process."""

import json
from contextlib import asynccontextmanager

from mcp import Client

from mnemolog.commands.admin.background_embedding import Backlog
from mnemolog.commands.bootstrap import open_workspace
from mnemolog.mcp_server.server import make_server
from support.prerequisites import shared


class Peer:
    """`await peer.open_nodes(names=[...])` gives the first text block, decoded if it is JSON."""

    def __init__(self, client):
        self.client = client
        self.reply = None

    def __getattr__(self, tool):
        async def call(**arguments):
            self.reply = await self.client.call_tool(tool, arguments)
            text = self.reply.content[0].text
            assert not self.reply.is_error, text
            return json.loads(text) if text.startswith(("[", "{")) else text

        return call

    async def refusal(self, tool, **arguments):
        reply = await self.client.call_tool(tool, arguments)
        assert reply.is_error, reply.content
        error = json.loads(reply.content[0].text)
        return f"{error['code']}: {error['message']}"

    def warnings(self):
        return [w for block in self.reply.content[1:] for w in json.loads(block.text)["warnings"]]


@asynccontextmanager
async def serving(profile, clock):
    workspace = open_workspace(channel="mcp", clock=clock)
    backlog = Backlog(workspace)
    try:
        async with Client(make_server(workspace, profile, backlog)) as client:
            yield Peer(client)
    finally:
        backlog.stop()


def entity(name, type="service", *observations):
    return {"name": name, "entityType": type, "observations": list(observations)}


def relation(source, name, target, **details):
    return {"from": source, "to": target, "relationType": name, **details}


def names(graph):
    return [each["name"] for each in graph["entities"]]


def triples(graph):
    return [(each["from"], each["relationType"], each["to"]) for each in graph["relations"]]


def recorded_tools(peer):
    tools = json.loads(shared("peers/interfaces.json").read_text())[peer]["tools"]
    return {name: tool for name, tool in tools.items() if not tool.get("debug_only")}


def assert_same_arguments(schema, recorded):
    """Names, types, defaults and what is required, at every level."""
    assert set(schema["properties"]) == set(recorded)
    assert set(schema.get("required", ())) == {k for k, v in recorded.items() if v["required"]}
    for name, theirs in recorded.items():
        ours = schema["properties"][name]
        assert ours["type"] == theirs["type"], name
        if "default" in ours:
            assert ours["default"] == theirs["handler_default"], name
        ours, theirs = ours.get("items", ours), theirs.get("items", theirs)
        assert ours["type"] == theirs["type"], name
        if "fields" in theirs:
            assert_same_arguments(ours, theirs["fields"])
