import pytest

from mnemolog.cli.verbs.history import differences_lines
from support.facts import tell


def lines(memory, start):
    return list(differences_lines(memory.diff(start=start)))[1:]


@pytest.mark.parametrize("start", ["today", "2026-06", "2026", "this week", "1h"])
def test_from_takes_the_start_of_a_period(memory, clock, start):
    clock.set("2025-12-31")
    tell(memory, "api:System --uses--> db:System")
    clock.set("2026-06-15T12:00")
    tell(memory, "db --serves--> api")
    assert lines(memory, start) == ["+ db --serves--> api"]


def test_an_added_description_is_printed_once_beside_the_old_one(memory):
    tell(memory, "api:System --uses--> db:System", description="for tokens")
    seq = memory.get_graph().seq
    tell(memory, "api --uses--> db", description="for limits")
    assert lines(memory, f"@{seq}") == [
        "~ api --uses--> db  (description is now for limits, beside for tokens)"
    ]


def test_a_replaced_text_is_printed_once_with_the_old_one(memory):
    def say(text):
        entity = {"name": "api", "type": "System", "description": text}
        return memory.remember(entities=[entity], source_text=f"{text} note", note_key="k").seq

    seq = say("old")
    say("new")
    assert sorted(lines(memory, f"@{seq}")) == [
        "~ api (System)  (description is now new, was old)",
        "~ note k  (text is now new note, was old note)",
    ]
