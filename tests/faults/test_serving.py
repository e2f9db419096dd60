"""A running server carries on through an erasure by another process."""

import json
import os

import pytest
from mcp import Client, StdioServerParameters

from mnemolog.commands import Memory
from support.cli import COMMAND, spawned
from support.fault_workloads import SECRET
from support.ledgers import dataset_of
from support.traces import traces


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.mark.anyio
async def test_the_server_carries_on_and_no_longer_returns_the_text(real_model, data_dir):
    server = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "serve"], env=dict(os.environ)
    )
    async with Client(server) as client:

        async def call(tool, **arguments):
            reply = await client.call_tool(tool, arguments)
            assert not reply.is_error, reply.content[0].text
            return json.loads(reply.content[0].text)

        async def notes(query):
            return [row["text"] for row in (await call("recall", query=query)).get("chunks", [])]

        secret = f"the database password starts like {SECRET}"
        seq = (await call("remember", source_text=secret))["seq"]
        await call("remember", source_text="releases go out on Fridays")
        assert secret in await notes("credentials for postgres")  # no word in common

        assert spawned(f"erase --text {SECRET} --yes").code == 0

        assert secret not in [*await notes("credentials for postgres"), *await notes(SECRET)]
        assert SECRET not in str(await call("recall", query="database", as_of=f"@{seq}"))
        assert SECRET not in str(await call("history"))
        assert "releases go out on Fridays" in await notes("which weekday do we ship")
        await call("remember", source_text="the key was rotated")
        assert "the key was rotated" in await notes("rotated")
        assert traces(data_dir, SECRET) == []


def test_an_index_that_was_opened_in_mid_erasure_is_let_go(memory, monkeypatch):
    memory.session_add_turn(session_id="s", role="user", text=f"try {SECRET}")
    assert memory.recall(SECRET).session_turns
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr("mnemolog.commands.erasure.purge._replace_log", lambda *_: 1 / 0)
        Memory().erase(text=SECRET, yes=True)
    dataset = dataset_of(memory)
    dataset.indexes.text(dataset.store.head())  # as a call does that began before the receipt
    assert Memory().verify().ok
    assert memory.recall(SECRET).session_turns == []  # a hit would confirm a guess
