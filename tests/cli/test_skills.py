"""Every command in the skills and the keeper's prompt runs, in order, and does what they say."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from mnemolog.commands import Memory
from support.agent_logs import claude_session
from support.cli import mnemolog, output_of
from support.prerequisites import REPOSITORY

PLUGIN = REPOSITORY / "cli" / "plugin"
SKILLS = {path.parent.name: path for path in sorted(PLUGIN.glob("skills/*/SKILL.md"))}
PAGES = SKILLS | {path.stem: path for path in PLUGIN.glob("agents/*.md")}

README = """# Shop

Billing issues the invoices. They need transactions,
so it uses PostgreSQL.
Bo owns billing.

To release, run the tests, then tag from main.
"""
PAST = "0a1b2c3d-0000-4000-8000-000000000001"
TALK = [
    ("user", "Why is the backoff test flaky?"),
    ("call", "Edit", {"file_path": "src/retry.py"}),
    ("result", "Edited."),
    ("call", "Bash", {"command": "pytest"}),
    ("result", "12 passed"),
    ("assistant", "The flaky backoff test had unseeded jitter."),
]

# What a command that only reads must show, by how it starts. Any other must change memory.
SHOWS = {
    "git ls-files": "README.md",
    "grep": "3:Billing issues",
    "git log": "Move to Dramatiq because",
    "mnemolog recall 'who owns billing'": "billing --owned_by--> Ines",
    "mnemolog recall 'billing' --valid-at": "billing --owned_by--> Ines",
    "mnemolog why README.md": "(?s)billing --owned_by--> Ines.*Move to Dramatiq",
    "mnemolog learn": "searches 1 document",
    "mnemolog fix": "No fix for this error",
    "mnemolog show OLD_ID": "billing --owned_by--> Ines",
    "mnemolog recall 'deploy' --mode rules": "Deploy before noon",
    "mnemolog recall 'billing deploy'": "billing --",
    "mnemolog recall 'backoff test'": "backoff test runs nightly",
    "mnemolog recall 'why does billing use": "Invoices need transactions",
    "mnemolog ontology\n": "Procedure",
    "mnemolog graph": "billing",
    "mnemolog history billing": "billing --owned_by--> Bo",
    "mnemolog log": "@",
    "mnemolog guidance 'run tests'": "when: all pass",
    "mnemolog transcripts search": f"{PAST[:8]}|transcript://",
    "mnemolog transcripts context": "unseeded jitter",
    "mnemolog transcripts show": "unseeded jitter",
    "mnemolog session start": "Deploy before noon",
    "mnemolog session get": "backfill is next",
    "mnemolog session timeline": "lost 40 jobs",
    "mnemolog maintain": "to judge|needs attention",
    "mnemolog candidates consolidate": "auth-service",
    "mnemolog candidates cross_connect": "auth service",
    "mnemolog candidates stale_summaries": "bucket:System:0",
}


def commands(page):
    """Those in fenced blocks, each with its continuation lines or here-document, and inline."""
    for block, span in re.findall(r"^ *```\w*\n(.*?)^ *```$|`([^`]+)`", page, re.S | re.M):
        if re.search(r"(^|\| *)(mnemolog|git|grep)\s", span):
            yield " ".join(span.split())
        pattern = r"^[^\n]*<<'(\w+)'\n.*?^\1$|^(?:[^\n]*\\\n)*[^\n]+"
        yield from (match[0] for match in re.finditer(pattern, block, re.S | re.M))


def run(command, scratch):
    """A real shell parses it. `mnemolog` then runs in this process, which is ten times as fast."""
    words, stdin = scratch / "words", scratch / "stdin"
    words.unlink(missing_ok=True)
    stand_in = f"mnemolog() {{ printf '%s\\0' \"$@\" > '{words}'; cat > '{stdin}'; }}"
    shell = subprocess.run(
        ["sh", "-ec", f"{stand_in}\n{command}"], input="", capture_output=True, text=True
    )
    assert (shell.returncode, shell.stderr) == (0, ""), command
    if not words.exists():
        return shell.stdout
    outcome = mnemolog("", *words.read_text().split("\0")[:-1], stdin=stdin.read_bytes())
    assert outcome.code == 0, f"{command}\n{outcome.err}"
    return outcome.out


def facts():
    """Those that hold."""
    rows = Memory().get_graph().facts
    return {f"{row.source} --{row.relation}--> {row.target}": row for row in rows}


def evidence_of(target):
    return {row.evidence_status for row in Memory().recall(target).facts if row.target == target}


def heads():
    return [Memory().log(dataset=name, limit=1).seq for name in (None, "user")]


def listed(pattern, verb="maintain"):
    """As an agent finds it: in the text that it was shown."""
    shown = output_of(verb)
    found = re.search(pattern, shown)
    assert found, f"no {pattern} in:\n{shown}"
    return found[1]


def id_of(fact):
    return lambda: listed(rf"{fact} .*\[(\w+)\]", "graph")


PLACEHOLDERS = {
    "OLD_ID": id_of("billing --owned_by--> Ines"),
    "NEW_ID": id_of("billing --owned_by--> Bo"),
    "WRONG_ID": id_of("billing --written_in--> COBOL"),
    "FACT_ID": id_of("billing --runs_in--> Dublin"),
    "OTHER_ID": id_of("billing --runs_in--> Oregon"),
    "SEQ": lambda: listed(r"@(\d+) +forget", "log -n 5"),
    "SESSION": lambda: "monday",
    "ENTRY": lambda: listed(r"Deploy before noon\.  \[(\d+)\]", "session start monday"),
    "POINTER": lambda: listed(r"(transcript://[\w/]+)"),
    "CONVERSATION": lambda: listed(f"({PAST})"),
    "KEY": lambda: listed(r"\[(hotspot:\w+:stored_in)\]"),
    "BUCKET": lambda: listed(r"\[(bucket:System:\d+)\]", "context"),
    "COMMIT": lambda: git("rev-parse", "--short", "HEAD").strip(),
}


def follow(page, scratch):
    for written in commands(page):
        command = re.sub(
            rf"\b({'|'.join(PLACEHOLDERS)})\b", lambda m: PLACEHOLDERS[m[1]](), written
        )
        before, shown = heads(), run(command, scratch)
        expected = [text for start, text in SHOWS.items() if f"{written}\n".startswith(start)]
        if expected:
            assert re.search(expected[0], shown), f"{command}\n{shown}"
        else:
            assert heads() != before, (
                f"{command}\nchanged nothing; if it only reads, list it in SHOWS"
            )


def git(*words):
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    return subprocess.run(["git", *author, *words], check=True, capture_output=True).stdout.decode()


@pytest.fixture
def shop(scratch_home, tmp_path):
    """A repository, a past conversation in it, and a little memory. It follows a page."""
    Path("README.md").write_text(README)
    Path("auth.toml").write_text('[cache]\nbackend = "redis"\n')
    git("init", "-q")
    git("add", ".")
    git("commit", "-m", "Move to Dramatiq because Celery lost jobs")
    claude_session(scratch_home, PAST, TALK, cwd=os.getcwd())  # noqa: PTH109
    for line in (
        "remember 'billing:System --owned_by--> Ines:Person' --valid-from 2025-01 -e README.md",
        "remember 'billing --written_in--> COBOL:Technology'",
        "remember 'build image:Procedure --leads_to--> deploy:Procedure'",
        "remember --text 'The backoff test runs nightly.'",
        "session context sunday --section rules --text 'Deploy before noon.'",
    ):
        output_of(line)
    return lambda name: follow(PAGES[name].read_text(), tmp_path)


def test_using_memory(shop):
    shop("mnemolog")
    held = facts()
    assert evidence_of("PostgreSQL") == {"intact"}
    assert "billing --owned_by--> Bo" in held and "billing --owned_by--> Ines" not in held
    assert "billing --written_in--> COBOL" in held, "forgotten, then undone"
    cause = held["flaky backoff test --caused_by--> unseeded jitter"]
    assert "unseeded jitter" in output_of("transcripts context", cause.evidence)
    assert "`make reset` wipes $STAGING_DB" in output_of("recall staging")
    assert "small commits" in output_of("recall commits -d user")
    assert git("status", "--porcelain") == ""


def test_the_working_loop(shop):
    shop("mnemolog-session")
    later = output_of("session start tuesday")
    for kept in ("Run migrations", "Deploy at any hour", "Answer briefly", "Drain the queue"):
        assert kept in later
    assert "before noon" not in later and "backfill" not in later
    assert "1 failed" in output_of("guidance build image")
    assert "`worker` lost 40 jobs" in output_of("session get monday")
    assert not Memory().maintain().undistilled_sessions


@pytest.mark.parametrize("name", ["mnemolog-upkeep", "memory-keeper"])
def test_upkeep_clears_an_item_of_each_list(shop, name):
    for line in (
        "remember 'billing --owned_by--> Bo:Person' --valid-from 2026-02",
        "remember 'billing --runs_in--> Dublin:Place' 'billing --runs_in--> Oregon:Place'",
        "remember 'billing --stored_in--> Redis:Technology' 'billing --stored_in--> S3:Technology'",
        "remember 'auth service:System --uses--> Redis' -e repo://auth.toml#L2",
        "remember --entity auth-service:System",
        "remember --entity billing --entity 'auth service' --text 'Billing asks the auth service.'",
        "remember --entity billing --entity 'auth service' --text 'No auth service, no billing.'",
        "session turn monday --text 'We lost 40 jobs.'",
        "session end monday",
        "transcripts sync",
    ):
        output_of(line)
    Path("auth.toml").write_text('[cache]\nbackend = "redis"  # version 7\n')
    cleared = ["consolidate", "cross_connect", "changed_evidence"]
    cleared += ["undistilled_sessions", "undistilled_transcripts"]
    before = mnemolog("maintain --json").json
    assert all(before[each] for each in cleared) and len(before["hotspots"]) == 3

    shop(name)

    after = mnemolog("maintain --json").json
    assert [each for each in cleared if after.get(each)] == []
    assert "owned_by" not in str(after["hotspots"]) and "stored_in" not in str(after["hotspots"])
    assert len(after["open_contradictions"]) == 1
    assert "Billing is Bo's" in output_of("context")
    assert "Seed the jitter" in output_of("session start")


def test_onboarding(shop):
    shop("mnemolog-onboard")
    held = facts()
    assert (
        evidence_of("PostgreSQL") == evidence_of("Bo") == evidence_of("tag release") == {"intact"}
    )
    assert "billing --owned_by--> Ines" not in held
    assert held["move to Dramatiq --applies_to--> billing"].valid_from == "2025-06-03"


def test_no_page_is_left_out():
    source = Path(__file__).read_text()
    assert [name for name in PAGES if f'"{name}"' not in source] == []


@pytest.mark.parametrize(
    "page",
    [
        "Run `mnemolog recal billing`.",
        "```sh\nmnemolog recall billing \\\n  --deep\n```",
        "```\nmnemolog remember --text - <<END\nrun `no-such-program`\nEND\n```",
        "Then `mnemolog\nforget --relation-id SOME_ID`.",
        "This changes nothing: `mnemolog datasets`.",
    ],
)
def test_a_wrong_command_is_caught(page, tmp_path):
    with pytest.raises(AssertionError):
        follow(page, tmp_path)


@pytest.mark.parametrize("name", PAGES)
def test_front_matter_suits_every_host(name):
    _, front, body = PAGES[name].read_text().split("---\n", 2)
    fields = dict(line.split(": ", 1) for line in front.splitlines())
    assert list(fields) == ["name", "description", *([] if name in SKILLS else ["tools"])]
    assert fields["name"] == name and re.fullmatch(r"(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*", name)
    assert re.fullmatch(r"[A-Z][^:#]{1,1023}", fields["description"]), "plain YAML, within limits"
    assert len(body.encode()) < 5_000, "an agent pays for each byte"
