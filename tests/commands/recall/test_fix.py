"""An error brings up what mended it before, and a digest sums a conversation up."""

import json
from pathlib import Path

import pytest

from mnemolog.cli.hooks.handlers import answers
from mnemolog.cli.hooks.request import Request
from mnemolog.commands.transcripts.error_lines import signature_of
from support.agent_logs import claude_session
from support.cli import output_of

ERROR = """Traceback (most recent call last):
  File "/home/ada/app/db.py", line 12, in connect
ConnectionError: pool at 0x7f3a10 refused 10.0.0.1:5432 after 3s"""
AGAIN = "\x1b[31mConnectionError\x1b[0m: pool at 0x55d2 refused 127.0.0.1:6543 after 12s"


def ran(command, output="ok"):
    return [
        ("call", "Bash", {"command": command}),
        ("failure" if "rror" in output else "result", output),
    ]


def edited(path):
    return [("call", "Edit", {"file_path": str(Path.cwd() / path)}), ("result", "Done")]


@pytest.fixture
def mended(scratch_home):
    steps = [
        ("user", "Make the tests pass"),
        *ran("pytest tests", ERROR),
        *edited("in_vain.py"),
        *ran("pytest tests", ERROR),
        *ran("cat db.py"),
        *ran("docker compose up <db>"),
        *edited("db.py"),
        *ran("cd . && pytest -q tests 2>&1 | tail -3", "3 passed"),
        *ran("make docs", "error: the theme is missing"),
        *ran("make lint"),
        ("assistant", "The database was down."),
    ]
    return claude_session(scratch_home, "old", steps, Path.cwd())


@pytest.mark.parametrize(
    ("met", "asked", "same"),
    [
        (ERROR, AGAIN, True),
        (ERROR, "ConnectionError: pool at 0x1 timed out", False),
        ("E   KeyError: 'user_id'", "KeyError: 'user_id'", True),
        ("KeyError: 'user_id'", "KeyError: 'name'", False),
        ("KeyError: 'user_id'", "KeyError", False),
        ("ModuleNotFoundError: No module named 'yaml'", "no module named yaml", True),
        ("ImportError: No module named 'a.b'", "ImportError: No module named 'a'", False),
        ("Error: Cannot find module '@a/b'", "Error: Cannot find module '@a/c'", False),
        ("OSError: cannot open '/tmp/x1/a.db'", "OSError: cannot open 'C:\\data\\b.db'", True),
        ("a.ts(3,1): error TS2304: No name 'x'", "src/b.ts:9:2 - error TS2304: No name 'x'", True),
        ("error[E0308]: bad\nerror: aborting", "error[E0425]: bad\nerror: aborting", False),
        ("test_a - AssertionError: 1 != 2", "test_a - AssertionError: 3 != 4", True),
        ("test_a - AssertionError: 1 != 2", "test_b - AssertionError: 1 != 2", False),
        ("Exit code 127\nsh: 1: tsc: not found", "Exit code 127\nsh: 1: jq: not found", False),
        ("Exit code 1", "Exit code 1", False),
    ],
)
def test_an_error_is_known_by_its_words(met, asked, same):
    assert bool(signature_of(asked).line_in(met)) == same


def test_a_fix_is_what_came_between_the_last_failure_and_the_pass(memory, mended):
    memory.remember(source_text="Start the database first.", on_error=["pool refused"])
    result = memory.recall(fix=AGAIN)
    (row,) = result.fixes
    steps = [(step.action, step.text) for step in row.steps]
    assert steps == [("ran", "docker compose up <db>"), ("edited", "db.py")]
    assert [m.text for m in memory.get_context(row.passed).messages if m.hit] == ["3 passed"]
    assert [each.text for each in result.cued] == ["Start the database first."]
    assert "edited db.py" in output_of("fix", stdin=AGAIN.encode())
    assert "not seen to pass" in output_of("fix", "error: the theme is missing")
    memory.forget_transcript("old")
    assert "No fix" in memory.recall(fix=AGAIN).no_fix


def test_an_error_that_was_only_shown_or_met_elsewhere_has_no_fix(memory, scratch_home):
    for name, command, cwd in [
        ("log", "cat old.log", Path.cwd()),
        ("echo", "mnemolog fix oops", Path.cwd()),
        ("other", "pytest", "/elsewhere"),
    ]:
        claude_session(scratch_home, name, ran(command, ERROR) + edited("a") + ran(command), cwd)
    assert memory.recall(fix=ERROR).fixes == []


def test_the_hook_offers_a_fix_once_and_syncs_nothing(memory, mended, data_dir):
    def told(conversation):
        sent = {"session_id": conversation, "cwd": str(Path.cwd()), "tool_name": "Bash"}
        sent |= {"tool_input": {"command": "pytest"}, "error": AGAIN}
        return [b"", *answers(Request("tool", "claude"), sent)][-1].decode()

    assert not told("new")
    assert not (data_dir / "datasets" / "transcripts").exists()
    memory.reindex()
    assert "ran docker compose up &lt;db>; edited db.py" in told("new")
    assert not told("new")
    assert not told("old")
    assert [hint.kind for hint in memory.list_hints().hints] == ["fix"]


def test_a_digest_has_the_prompts_conclusions_files_and_failures(memory, mended):
    memory.reindex()
    digest = memory.get_session("old", digest=True).digest
    assert {name: [row.text[:40] for row in rows] for name, rows in digest.lists().items()} == {
        "prompts": ["Make the tests pass"],
        "conclusions": ["The database was down."],
        "files": ["in_vain.py", "db.py"],
        "failures": [
            "(passed later) (2 times) pytest tests: C",
            "make docs: error: the theme is missing",
        ],
    }


def test_a_long_conversation_has_a_short_digest_that_counts_the_rest(memory, scratch_home):
    steps = []
    for n in range(200):
        steps += [("user", f"Task {n} " + "长" * 900), *ran(f"make t{n}", "error: no " * 90)]
        steps += [*edited(f"{n}.py"), ("assistant", f"Done {n} " + "word " * 900)]
    claude_session(scratch_home, "long", steps, Path.cwd())
    memory.reindex()
    reply = memory.call("get_session", {"path": "long", "digest": True})
    assert len(json.dumps(reply, ensure_ascii=False).encode()) < 7_000
    digest = reply["digest"]
    for name in ("prompts", "conclusions", "files", "failures"):
        assert len(digest[name]) + digest["left_out"][name] == 200
    assert digest["prompts"][0]["text"].startswith("Task 0 ")
    assert digest["conclusions"][-1]["text"].startswith("Done 199 ")
    assert "Left out: 1," in output_of("transcripts show long --digest")
