"""Each commit says who made it, in which conversation, and in which checkout."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import anyio
import pytest
from mcp import Client, types

from mnemolog.commands import Memory
from mnemolog.commands.admin.background_embedding import Backlog
from mnemolog.commands.bootstrap import open_workspace
from mnemolog.commands.project.git_head import git_head
from mnemolog.commands.runtime.callers import process_caller
from mnemolog.ledger.record import Author
from mnemolog.mcp_server.server import make_server


def git(*arguments):
    command = ["git", "-c", "user.name=Al", "-c", "user.email=al@example.org", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def latest(memory):
    return memory.log(limit=1).events[0].author


@pytest.mark.parametrize(
    ("variables", "author"),
    [
        ({}, Author("person")),
        ({"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "c"}, Author("agent", "claude", "c")),
        ({"CODEX_THREAD_ID": "c"}, Author("agent", "codex", "c")),
        ({"GEMINI_CLI": "1"}, Author("agent", "gemini")),
        ({"AI_AGENT": "other"}, Author("agent")),
        ({"GEMINI_CLI": "1", "CLAUDE_CODE_SESSION_ID": "outer"}, Author("agent")),
    ],
)
def test_a_shell_says_who_runs_it(variables, author, monkeypatch, data_dir):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert process_caller("cli", data_dir) == author


@pytest.mark.parametrize(
    ("client", "meta", "author"),
    [
        ("codex-mcp-client", {"threadId": "t"}, Author("agent", "codex", "t")),
        ("cli", {"ai.opencode/sessionID": "s"}, Author("agent", "opencode", "s")),
        ("claude-code", {}, Author("agent", "claude")),
    ],
)
def test_a_server_goes_by_the_request_alone(client, meta, author, memory, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "since-cleared")
    workspace = open_workspace(channel="mcp")

    async def write():
        server = make_server(workspace, "core", Backlog(workspace))
        info = types.Implementation(name=client, version="1")
        async with Client(server, client_info=info) as session:
            await session.call_tool("remember", {"source_text": "Tea at four."}, meta=meta)

    anyio.run(write)
    assert latest(memory) == author


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_hooks_name_the_conversation_of_a_host_that_does_not(memory, tmp_path):
    memory.remember(source_text="A first note.")
    host, program = (
        shutil.copy(shutil.which("sh"), tmp_path / "host"),
        f"{sys.executable} -m mnemolog.cli",
    )
    script = "export GEMINI_CLI=1\n"
    for id, source in (("one", "startup"), ("two", "clear"), ("beside", "startup")):
        sent = json.dumps({"session_id": id, "source": source})
        script += f"echo '{sent}' | {program} hook session-start --host gemini\n"
        script += f"{program} remember --text 'Said in {id}.'\n"
    subprocess.run([host, "-ec", script + "true"], check=True, capture_output=True)
    said = [event.author.conversation for event in memory.log(by="agent").events]
    assert said == [None, "two", "one"]


def test_the_checkout_is_read_as_git_reads_it(tmp_path):
    here, other = Path.cwd(), tmp_path / "other"
    assert git_head(here) == (None, None)
    git("init", "-b", "fix/é")
    assert git_head(here) == ("fix/é", None)
    git("commit", "--allow-empty", "-m", "one")
    git("worktree", "add", "-b", "side", other)
    first = git("rev-parse", "HEAD")
    git("pack-refs", "--all")
    git("commit", "--allow-empty", "-m", "two")
    assert git_head(here) == ("fix/é", git("rev-parse", "HEAD"))
    (other / "src").mkdir()
    assert git_head(other / "src") == ("side", first)
    git("checkout", "--detach", first)
    assert git_head(here) == (None, first)


def test_an_author_is_filtered_exported_and_erased(memory, monkeypatch, tmp_path):
    git("init", "-b", "for-zebedee")
    memory.remember(source_text="Nobody's.")
    monkeypatch.setenv("PI_SESSION_ID", "talk-1")
    memory.remember(entities=[{"name": "Ines", "type": "Person"}])
    author = Author("agent", "pi", "talk-1", "for-zebedee")
    assert [event.author for event in memory.log(conversation="talk-1").events] == [author]
    assert memory.log(by="person").events == []
    memory.erase(entity="Ines", yes=True)
    memory.export(tmp_path / "backup")
    copy = Memory(tmp_path / "copy")
    copy.import_(tmp_path / "backup")
    assert [event.author for event in copy.log(conversation="talk-1").events] == [author]
    memory.erase(text="zebedee", yes=True)
    memory.erase(session_id="talk-1", yes=True)
    memory.export(tmp_path / "backup")
    assert not any(word in (tmp_path / "backup").read_text() for word in ("zebedee", "talk-1"))
    assert memory.recall("Nobody's").chunks
