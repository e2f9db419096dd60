"""Whatever goes wrong, a hook exits with 0, in time, and leaves no process."""

import os
import select
import shutil
import subprocess
import sys

import pytest

from mnemolog.cli.hooks.formats import STDIN_BYTES_MAX
from mnemolog.cli.hooks.request import request_in
from support.cli import COMMAND, SECONDS_MAX, output_of, spawned
from support.hooks import FACT, PROMPT, answer, context, failure, items, sent
from support.ledgers import dataset_of


@pytest.fixture
def store(memory):
    output_of("remember", FACT)
    return dataset_of(memory).store


@pytest.mark.parametrize(
    ("stdin", "cause"),
    [
        (b"", None),
        (b'{"prompt": 7, "cwd": [], "session_id": {}, "workspace_roots": "x"}', None),
        (b'{"prompt": "\\ud83d \xff", "cwd": "/no/such/folder"}', None),
        (b'{"prompt": ', "not a JSON object"),
        (b"[" * 100_000 + b"}", "not a JSON object"),
        (b"x" * (STDIN_BYTES_MAX + 1), "over 16 MiB"),
    ],
    ids=["empty", "wrong types", "not Unicode", "cut short", "deep", "huge"],
)
def test_bad_stdin(stdin, cause):
    assert answer("hook prompt", stdin) is None
    assert cause in failure() if cause else failure() is None


def test_stdin_that_is_never_closed(store):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "hook", "prompt"], **pipes) as hook:
        hook.stdin.write(sent())
        hook.stdin.flush()
        assert hook.wait(SECONDS_MAX) == 0
        assert b"Ines" in hook.stdout.read()


@pytest.mark.parametrize("trouble", ['exec "$@" >&- 2>&-', 'rmdir "$PWD"; exec "$@" <&-'])
def test_closed_streams_and_a_working_folder_that_is_gone(trouble):
    command = ["sh", "-c", trouble, "sh", *COMMAND, "hook", "session-start"]
    done = subprocess.run(command, input=sent(), capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_host_that_has_stopped_listening():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, "hook", "session-start"], input=sent(), stdout=writing)
    os.close(writing)
    assert done.returncode == 0


@pytest.mark.parametrize(
    ("line", "understood"),
    [
        ("hook prompt --host=codex", ("prompt", "codex", None)),
        ("--json -d team hook --host pi stop", ("stop", "pi", "team")),
        ("hook --later 3 prompt --host", ("prompt", "", None)),
        ("hook pre-tool --mode off", ("pre-tool", None, None)),
        ("hook prompt --help", None),
        ("hook off prompt", None),
        ("-d hook recall prompt", None),
        ("recall hook prompt", None),
    ],
)
def test_what_bypasses_click(line, understood):
    request = request_in(line.split())
    assert (request and (request.event, request.host, request.dataset)) == understood


def test_an_unknown_flag_is_passed_over_and_an_unknown_event_is_noted(store):
    assert "Ines" in answer("--max-inline x hook prompt --new --host pi")["context"]
    outcome = spawned("hook pre-tool", stdin=sent())
    assert (outcome.code, outcome.out) == (0, "")
    assert "there is no hook 'pre-tool'" in output_of("hook status")


def with_hints(body):
    """The command of a prompt hook whose choosing of hints does that instead."""
    script = (
        "import os, signal; from mnemolog.cli.entry import main;"
        "from mnemolog.commands.hints import prompt_hints;"
        f"prompt_hints.prompt_hints = lambda *arguments, **options: {body}; main()"
    )
    return [sys.executable, "-c", script, "hook", "prompt"]


def test_a_locked_store_is_given_up_on(store):
    with store.lock.exclusive():
        assert answer("hook prompt") is None
    assert "stopped after 2 s" in failure()


def test_no_process_outlives_the_deadline():
    reading, writing = os.pipe()  # which stays open for as long as any descendant lives
    command = with_hints("os.system('sleep 60')")
    assert subprocess.run(command, input=sent(), pass_fds=[writing]).returncode == 0
    os.close(writing)
    assert select.select([reading], [], [], 20)[0] == [reading]
    os.close(reading)
    assert "stopped after" in failure()


def test_a_damaged_project_does_not_cost_the_users_preferences(memory, store):
    memory.session_set_context(session_id="s", section="rules", content="Be brief.", dataset="user")
    (store.ledger / "data.mdb").write_bytes(b"junk" * 4096)
    assert items(context("session-start")) == ["(all projects) Be brief."]
    assert str(store.ledger) in failure()


def test_a_small_projection_is_rebuilt_on_the_spot(store):
    shutil.rmtree(store.folder / "projections")
    assert "Ines" in context("prompt")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("{}[arguments[1]]", "KeyError at <string>:"),
        ("os.kill(os.getpid(), signal.SIGBUS)", "it crashed (Bus error"),
    ],
)
def test_a_bug_or_a_crash_is_noted_without_the_prompt(data_dir, fault, cause):
    done = subprocess.run(with_hints(fault), input=sent(), capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert cause in failure()
    assert PROMPT not in (data_dir / "hook-failure.json").read_text()


def test_a_bad_setting_is_noted():
    assert answer("hook prompt", MNEMOLOG_HALF_LIFE_DAYS="soon") is None
    assert "MNEMOLOG_HALF_LIFE_DAYS" in failure()
