"""The project is the one that the host has open, wherever its shell or its server is."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters, types

from support.cli import COMMAND, mnemolog, output_of
from support.hooks import FACT, answer, sent
from support.hosts import write


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def project():
    output_of("remember", FACT)
    return Path.cwd()


def git(*words):
    identity = ("-c", "user.name=a", "-c", "user.email=a@example.org")
    subprocess.run(["git", *identity, *words], check=True, capture_output=True)


@pytest.mark.parametrize("place", ["subfolder", "inner repository", "outside"])
def test_a_cd_changes_nothing(place, project, tmp_path, monkeypatch):
    shell = tmp_path / "elsewhere" if place == "outside" else project / "db"
    write(shell / "pool.py", "size = 1\n")
    if place == "inner repository":
        git("init", shell)
    opened = {"CLAUDE_PROJECT_DIR": str(project)}
    answer("hook session-start", sent(), **opened)
    assert "Ines" in str(answer("hook prompt", sent(cwd=str(shell)), **opened))

    monkeypatch.chdir(shell)
    assert "Ines" not in output_of("recall billing")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "c1")
    assert "Ines" in output_of("recall billing")
    if place != "outside":
        assert mnemolog("remember --text 'Lock it first.' -e pool.py:1").err == ""
        cat = sent(cwd=str(shell), tool_name="Bash", tool_input={"command": "cat pool.py"})
        assert "Lock it first." in str(answer("hook tool", cat, **opened))
    monkeypatch.setenv("MNEMOLOG_PROJECT_DIR", str(shell))
    assert "Ines" not in output_of("recall billing")


def test_evidence_is_checked_in_the_worktree_where_the_agent_is(tmp_path, monkeypatch):
    git("init")
    git("commit", "--allow-empty", "-m", "first")
    git("worktree", "add", tmp_path / "branch")
    answer("hook session-start", sent())
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "c1")
    monkeypatch.chdir(write(tmp_path / "branch/new.py", "a = 1\n").parent)
    assert mnemolog("remember --text 'New.' -e repo://new.py#L1").err == ""


def test_the_home_folder_is_no_open_project(project, scratch_home):
    assert "Ines" in str(answer("hook prompt", sent(), CLAUDE_PROJECT_DIR=str(scratch_home)))


async def recalled(*, roots=None, meta=None, **environment):
    async def list_roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=each.as_uri()) for each in roots])

    server = StdioServerParameters(
        command=COMMAND[0],
        args=[*COMMAND[1:], "serve"],
        env=os.environ | environment,
        cwd=Path.home(),
    )
    async with Client(server, mode="legacy", list_roots_callback=roots and list_roots) as client:
        assert not any(
            t.annotations.open_world_hint is not False for t in (await client.list_tools()).tools
        )
        reply = await client.call_tool("recall", {"query": "who owns billing"}, meta=meta)
    found = json.loads(reply.content[0].text)
    return [fact["target"] for fact in found.get("facts", ())], " ".join(found.get("warnings", ()))


@pytest.mark.anyio
async def test_a_server_started_in_the_home_folder_finds_the_project_or_says_so(project):
    assert await recalled(roots=[project]) == (["Ines"], "")
    answer("hook session-start --host codex", sent())
    assert await recalled(meta={"threadId": "c1"}) == (["Ines"], "")
    facts, warning = await recalled(MNEMOLOG_PROJECT_DIR="${workspaceFolder}")
    assert facts == [] and "does not know which project is open" in warning
