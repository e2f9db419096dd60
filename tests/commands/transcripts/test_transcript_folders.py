"""Folders: those that are excluded, those that are searched, and that of a session's outputs."""

import json
import os
from hashlib import sha256
from pathlib import Path

import pytest

from mnemolog.commands import Memory
from mnemolog.commands.transcripts.readers import claude_outputs
from support.agent_logs import claude_session, codex_session
from support.cli import mnemolog, output_of
from support.hosts import write
from support.opencode import Database, text
from support.ssh import link

HELLO = [("user", "hello")]
TOKEN = "ghp_" + "a1B2c3D4e" * 4


@pytest.fixture
def home(scratch_home):
    return scratch_home


def found(memory, query="hello", **options):
    return sorted(hit.session_id for hit in memory.search_sessions(query, **options).hits)


@pytest.mark.parametrize("parents_first", [False, True])
def test_subagents_are_excluded_with_their_parent_wherever_they_work(memory, home, parents_first):
    for name in ("private", "open"):
        claude_session(home, f"claude-{name}", [("user", "begin")], cwd=f"/{name}")
        codex_session(home, f"codex-{name}", [("user", "begin")], cwd=f"/{name}")
    if parents_first:
        memory.reindex()
    output_of("transcripts exclude /private")
    for name in ("private", "open"):
        logs = [
            claude_session(home, f"claude-{name}", HELLO, cwd="/tree", agent="a"),
            codex_session(home, f"{name}-1", HELLO, cwd="/tree", parent_thread_id=f"codex-{name}"),
            codex_session(home, f"{name}-2", HELLO, cwd="/tree", parent_thread_id=f"{name}-1"),
        ]
        for log in logs:
            os.utime(log, (1, 1))
    codex_session(home, "loop", HELLO, parent_thread_id="loop")
    assert found(memory) == ["claude-open", "loop", "open-1", "open-2"]
    output_of("transcripts exclude --remove /private")
    assert len(found(memory)) == 7


def test_so_are_opencodes(memory, home):
    store = Database(home / ".local/share/opencode/opencode.db")
    store.session("root")
    store.put("session", "child", "root", "/tree", "Look", store.start, store.start)
    for session in ("root", "child"):
        store.say(1, "assistant", text("hello"), session=session)
    output_of("transcripts exclude /w")
    assert found(memory) == []
    output_of("transcripts exclude --remove /w")
    assert found(memory) == ["child", "root"]


def test_a_subagent_whose_parent_is_unknown_stays_out_while_a_folder_is_excluded(memory, home):
    parent = codex_session(home, "synced", [("user", "begin")], cwd="/open")
    memory.reindex()
    parent.unlink()
    output_of("transcripts exclude /private")
    for name in ("synced", "never-met"):
        codex_session(home, f"of-{name}", HELLO, cwd="/tree", parent_thread_id=name)
    for name, folder in (("hidden", "-private-deleted"), ("open", "-open")):
        log = claude_session(home, name, HELLO, cwd="/tree", agent="a")
        log.parents[2].rename(log.parents[3] / folder)
    claude_session(home, "beside", HELLO, cwd="/private-not", agent="a")
    assert found(memory) == ["beside", "of-synced", "open"]
    output_of("transcripts exclude --remove /private")
    assert len(found(memory)) == 5


def old_gemini_log(home, name, file=None):
    calls = [{"id": "c", "name": "read_file", "args": {"absolute_path": f"{home / name}/{file}"}}]
    messages = [{"id": "m", "type": "user", "content": "hello", "toolCalls": file and calls}]
    folder = sha256(os.fsencode(home / name)).hexdigest()
    chat = json.dumps({"sessionId": name, "messages": messages})
    write(home / ".gemini/tmp" / folder / "chats/session-1.json", chat)


def test_an_old_gemini_log_is_let_in_once_its_folder_is_known(memory, home, monkeypatch):
    for name in ("private", "private/deleted", "open"):
        old_gemini_log(home, name)
    for name in ("private/app", "told"):
        old_gemini_log(home, name, "src/a.py")
    output_of("transcripts exclude ~/private")
    assert [hit.cwd for hit in memory.search_sessions("hello").hits] == [str(home / "told")]
    (home / "open").mkdir()
    monkeypatch.chdir(home / "open")
    assert found(Memory(), all_projects=True) == ["open", "told"]


def test_a_bad_exclusion_is_blamed_on_where_it_stands(data_dir):
    error = mnemolog("transcripts exclude src").err
    assert error.startswith("error: 'src' is neither") and "transcripts-exclude" not in error
    file = write(data_dir / "transcripts-exclude", "# mine\nsrc\n")
    assert mnemolog("transcripts exclude pi").err.startswith(f"error: {file}, line 2: 'src' is")


@pytest.mark.parametrize(
    ("cwd", "wanted"),
    [
        (".", "below here"),
        ("./", "below here"),
        ("{here}/", "below here"),
        ("{here}", "below beside here"),
        ("./src", "below"),
        ("../project-2", "beside"),
        ("~/.config", "dotted"),
        ("~/link/", "below here"),
        (".config", "dotted"),
        ("PROJECT/s", "below"),
        ("src/", "below"),
        ("~nobody", ""),
    ],
)
def test_cwd_is_a_part_of_a_folder_or_a_path_to_one(memory, home, cwd, wanted):
    here = Path.cwd()
    (home / "link").symlink_to(here)
    folders = {"here": here, "below": here / "src", "beside": f"{here}-2"}
    for name, folder in (folders | {"dotted": home / ".config"}).items():
        claude_session(home, name, HELLO, cwd=folder)
    cwd = cwd.format(here=here)
    recent = sorted(row.session_id for row in memory.list_recent_sessions(cwd=cwd).sessions)
    assert found(memory, cwd=cwd) == recent == wanted.split()


def test_a_remote_is_not_searched_in_its_own_working_folder(network, memory, data_dir):
    far = network.machine("far")
    for name, folder in {"home": far.home / "src", "same": Path.cwd()}.items():
        claude_session(far.home, name, HELLO, cwd=folder)
    link(data_dir, far)
    assert found(memory, cwd=".") == ["same"]
    assert found(memory, cwd="~/src") == ["home"]


def stub(path):
    return (
        f"<persisted-output>\nOutput too large (58.7KB). Full output saved to: {path}\n\n"
        "Preview (first 2KB):\nthe start\n...\n</persisted-output>"
    )


def outputs(home):
    return home / ".claude/projects/-w/s/tool-results"


def kept(memory, log):
    memory.reindex()
    return [message.text for message in memory.get_session(str(log), raw=True).messages]


@pytest.mark.parametrize("agent", [None, "a"])
def test_a_saved_output_takes_the_place_of_its_stub(memory, home, agent):
    write(outputs(home) / "b1.txt", f"the start\nzebra {TOKEN}\n".encode() + b"\xff")
    reminder = "<system-reminder>beware</system-reminder>"
    steps = [*HELLO, ("result", f"{stub('/moved since/s/tool-results/b1.txt')}\n{reminder}")]
    claude_session(home, "s", HELLO, agent=agent)
    memory.reindex()
    log = claude_session(home, "s", steps, agent=agent)
    _, output, appended = kept(memory, log)
    assert output.startswith("the start\nzebra [masked ") and appended == reminder
    log.unlink()
    assert found(memory, "zebra") == ["s"]


def test_a_stub_stays_unless_it_names_a_plain_file_of_its_own_session(memory, home):
    other = write(home / ".claude/projects/-w/other/tool-results/b1.txt", "zebra")
    write(outputs(home) / "empty.txt", "")
    (outputs(home) / "link.txt").symlink_to(other)
    (outputs(home) / "folder.txt").mkdir()
    os.mkfifo(outputs(home) / "pipe.txt")
    names = ["../../other/tool-results/b1", "empty", "link", "folder", "pipe", "gone", "a\0b"]
    stubs = [stub(other), *(stub(outputs(home) / f"{name}.txt") for name in names)]
    assert kept(memory, claude_session(home, "s", [("result", each) for each in stubs])) == stubs

    (linked := outputs(home).parent.with_name("t")).mkdir()
    (linked / "tool-results").symlink_to(other.parent)
    assert kept(memory, claude_session(home, "t", [("result", stubs[0])])) == stubs[:1]


def test_a_long_output_is_cut_where_no_secret_is_halved(memory, home, monkeypatch):
    monkeypatch.setattr(claude_outputs, "BYTES_MAX", 30)
    path = write(outputs(home) / "b1.txt", f"the start\n{TOKEN} and more")
    assert kept(memory, claude_session(home, "s", [("result", stub(path))])) == ["the start"]
