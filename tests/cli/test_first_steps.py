"""What a newcomer types works."""

import json
import re
from pathlib import Path

import pytest

from mnemolog.cli.syntax import is_sentence
from mnemolog.cli.verbs.catalog import TOPIC_OF
from mnemolog.commands import Memory
from mnemolog.ledger import record
from support.cli import mnemolog, output_of
from support.repositories import commit, repository


def last_id(output):
    return re.findall(r"\[(\w+)\]", output)[-1]


@pytest.mark.parametrize(
    "text",
    [
        "Use pnpm",
        "Never run with --force --no-verify",
        "Note: the cache is per-user.",
        "TODO: Ines knows",
        "The parser maps str -> int, and raises on anything else",
        "set max_retries first.",
        "See https://example.com/a--b for why",
        "std::Vec is banned here",
        "数据库每晚重置",
    ],
)
def test_a_sentence_is_a_note(text):
    assert is_sentence(text)


@pytest.mark.parametrize(
    "text",
    [
        "billing:System -owned_by-> Ines:Person",
        "billing --owned_by> Ines",
        "billing --owned_by-- Ines",
        "billing --owned_by Ines",
        "billing -> owned_by -> Ines",
        "billing => Ines",
        "billing --> Ines",
        "(billing)-[:owned_by]->(Ines)",
        "billing owned_by Ines",
        "billing, owned_by, Ines",
        "auth service:System uses Redis:Technology",
    ],
)
def test_a_mistyped_fact_is_refused_with_the_right_form(text):
    outcome = mnemolog("remember", text)
    assert outcome.code == 1 and "source:Type --relation--> target:Type" in outcome.err
    assert Memory().log().seq == 0


@pytest.mark.parametrize(
    "line",
    [
        "remember 'Refunds take two weeks.' --on-file '*.py'",
        "add Refunds take two weeks.",
        "remember --rule 'Refunds take two weeks.'",
        "remember 'refunds:Topic --take--> a while:Topic' --desc 'Refunds take two weeks.'",
    ],
)
def test_any_memory_is_stored_found_shown_and_forgotten(line):
    id = last_id(output_of(line))
    assert "take two weeks" in output_of("search refunds")
    assert "Refunds take two weeks." in output_of("show", id[:7])
    assert re.fullmatch(rf"\w+  .*Refunds take two weeks.*\[{id}\]\n", output_of("list"))
    assert ("Refunds" in output_of("list rules")) == ("--rule" in line)
    assert "History keeps" in output_of("forget", id[:7])
    assert "take two weeks" not in output_of("search refunds")
    assert "has been forgotten" in mnemolog("show", id).err


def test_observations_lessons_entities_and_commits_are_shown_too(memory):
    output_of("remember --entity billing:System --observe 'Rounds half to even.' --observe Other")
    seen = memory.recall("rounds").entities[0].observations
    id = next(each.id for each in seen if "Rounds" in each.text)
    (lesson,) = memory.call(
        "publish_lessons", {"lessons": [{"title": "Seed", "text": "Seed it."}]}
    )["published"]
    assert "Other" in output_of("show billing") and "Other" not in output_of("show", id)
    assert "Seed: Seed it." in output_of("show", lesson["id"])
    assert "Rounds half to even." in output_of("show @2")
    for each in (id, lesson["id"]):
        output_of("forget", each[:6].upper())
    assert "Rounds" not in output_of("show billing") and "Seed" not in output_of("recall seed")
    assert "give it as `entity`" in mnemolog("forget billing").err
    assert "Mine." in output_of("show", last_id(output_of("remember -d user Mine.")))


def test_a_prefix_must_be_unique(memory, monkeypatch):
    fresh = record.os.urandom
    monkeypatch.setattr(record.os, "urandom", lambda n: (b"\xab\xcd" + fresh(n))[:n])
    first, second = (last_id(output_of(f"remember 'a:Topic --is--> {n}:Topic'")) for n in "bc")
    assert "5 ids start with" in mnemolog("forget abcd").err
    assert "superseded" in output_of("supersede", first[:12], second[:12])
    assert "known" in output_of("remember --on-file a.py --id", second[:12])


def test_the_help_has_every_verb_with_a_whole_sentence():
    sections = output_of("--help").partition("\nEvery day:\n")[2]
    rows = re.findall(r"(?m)^  (\w+) +(.+(?:\n {8}.+)*)", sections)
    assert [verb for verb, _ in rows] == [*TOPIC_OF] and rows[0][0] == "recall"
    assert all(text.endswith(".") and "..." not in text for _, text in rows)
    assert "Did you mean `mnemolog forget`?" in mnemolog("delete x").err
    assert output_of("help forget") == output_of("forget --help")


def test_no_verb_says_how_things_stand_and_what_is_next(scratch_home):
    commit(repository(Path.cwd()), "Start", {"README.md": "Hello."})
    (scratch_home / ".claude").mkdir()
    assert "nothing yet" in output_of("") and "Next: `mnemolog setup`" in output_of("")
    assert output_of("setup").splitlines()[-1].startswith("The hook `session-start` answers")
    output_of("remember --rule 'Be brief.'")
    output_of("remember 'A note.'")
    assert output_of("").splitlines()[1:4] == [
        "  Remembered  1 note, 1 rule",
        "  Learned     1 document and 2 commits",
        "  Connected   claude",
    ]


def test_install_registers_the_core_profile_unless_another_is_asked_for(scratch_home):
    def registered(options):
        output_of(f"install claude {options}")
        settings = json.loads((scratch_home / ".claude" / ".claude.json").read_text())
        return settings["mcpServers"]["mnemolog"]["args"]

    assert registered("--mcp") == ["serve", "--profile", "core"]
    assert registered("--profile full") == registered("--mcp") == ["serve", "--profile", "full"]


def test_a_default_reply_is_short_and_still_names_the_best(memory):
    for n in range(30):
        memory.remember(source_text=f"Something else. Refund rule {n}. {'More words here. ' * 30}")
    whole, reply = memory.recall("refund", limit=10), memory.recall("refund")
    assert len(json.dumps(memory.call("recall", {"query": "refund"}), separators=",:")) < 3_300
    named = [row.note_id for row in reply.chunks] + [row.id for row in reply.also]
    assert named == [row.note_id for row in whole.chunks] and reply.more == ["chunks"]
    assert reply.chunks and all(row.text.startswith("… Refund rule") for row in reply.also)


def test_a_rule_that_has_no_room_gets_a_line(memory):
    for n in range(9):
        output_of("remember --rule", f"Refund rule {n}. {'More words here. ' * 40}")
    line = memory.recall("refund").also[0]
    assert line.text.startswith("Refund rule") and line.text[:13] in output_of("show", line.id)
