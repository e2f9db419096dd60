"""A list uses the room that there is, and says what it left out."""

import re

import msgspec
import pytest

from mnemolog.commands import Memory
from mnemolog.commands.runtime.limits import WRITE_REPLY_BYTES_MAX
from support.cli import mnemolog
from support.facts import arguments_for, tell
from support.hooks import context, items


@pytest.fixture
def memory():
    """On the system's clock, as the hooks are."""
    return Memory()


def note(memory, section, texts, **more):
    for text in texts:
        memory.session_set_context(session_id="old", section=section, content=text, **more)


def publish(memory, count):
    memory.publish_lessons(lessons=[{"title": f"L{n}", "text": "Mind it."} for n in range(count)])


def counted(noun, text):
    return int(re.search(rf"{noun}: ([\d,]+)", text)[1].replace(",", ""))


def test_the_41st_rule_and_the_11th_lesson_are_given_while_there_is_room(memory):
    rules = [f"Rule {n}." for n in range(45)]
    note(memory, "rules", rules)
    publish(memory, 25)
    text = context("session-start")
    assert items(text) == [*reversed(rules), *(f"L{n}: Mind it." for n in reversed(range(25)))]
    started = memory.session_start()
    assert [row.content for row in started.standing_context] == rules
    assert (len(started.recent_lessons), started.warnings) == (25, [])


def test_many_rules_crowd_nothing_out_and_the_rest_are_counted(memory):
    note(memory, "rules", ["Sign commits."], dataset="user")
    note(memory, "preferences", ["Be brief."])
    note(memory, "rules", [f"Rule {n}: {'x' * 100}" for n in range(150)])
    publish(memory, 1)
    text = context("session-start")
    assert {"(all projects) Sign commits.", "Be brief.", "L0: Mind it."} <= set(items(text))
    assert text.count("- Rule ") + counted("rules", text) == 150
    assert len(text) > 7_000
    started = memory.session_start()
    given = [row.content for row in started.standing_context]
    assert {"Sign commits.", "Be brief."} <= set(given)
    assert len(given) - 2 + counted("rules", started.warnings[0]) == 150
    assert 0.9 < len(msgspec.json.encode(started)) / WRITE_REPLY_BYTES_MAX <= 1


def test_a_long_rule_is_whole_while_there_is_room(memory):
    note(memory, "rules", [rule := "Step. " * 300 + "Then stop."])
    assert items(context("session-start")) == [rule]


def test_old_goals_are_counted(memory):
    note(memory, "goals", [f"Goal {n}." for n in range(12)])
    assert counted("goals", context("session-start")) == 9
    assert counted("goals", memory.session_start().warnings[0]) == 2


def test_guidance_counts_the_ways_that_it_passes_over(memory):
    ways = [f"build:Procedure --leads_to--> s{n}:Procedure" for n in range(9)]
    memory.remember(**arguments_for(*ways))
    turn = memory.session_add_turn(session_id="c1", role="user", text="Go.", position="build")
    assert (len(turn.guidance), counted("transitions", turn.warnings[0])) == (6, 3)
    assert counted("transitions", mnemolog("guidance build").err) == 3
    assert memory.guidance(procedure="build", per_hop=9).warnings == []
    [warning] = memory.list_procedures(limit=4, per_step=2).warnings
    assert (counted("steps", warning), counted("transitions", warning)) == (6, 7)
    assert len(items(context("prompt"))) == 1 + 9


def test_a_way_on_is_found_behind_many_later_facts(memory):
    tell(memory, "build:Procedure --leads_to--> ship:Procedure")
    memory.remember(**arguments_for(*(f"n{n}:Concept --about--> build" for n in range(1_001))))
    assert [row.target for row in memory.guidance(procedure="build").transitions] == ["ship"]


def test_sessions_and_prior_lessons_are_counted(memory):
    for id in "abc":
        memory.session_start(session_id=id)
    assert counted("sessions", memory.list_sessions(limit=1).warnings[0]) == 2
    publish(memory, 205)
    timeline = memory.session_timeline(session_id="a")
    assert len(timeline.prior_lessons) + counted("prior lessons", timeline.warnings[0]) == 205


def test_hints_beyond_the_fourth_are_counted(memory):
    for n in range(6):
        tell(memory, f"billing service:System --owned_by--> owner{n}:Person")
    text = context("prompt")
    assert (len(items(text)), counted("hints", text)) == (4, 2)


def test_the_worklist_counts_what_is_beyond_its_limit(memory):
    for id in "abc":
        memory.session_add_turn(session_id=id, role="user", text="Hello.")
        memory.session_end(session_id=id)
    assert counted("undistilled_sessions", memory.maintain(limit=1).warnings[0]) == 2
    assert memory.maintain().warnings == []
