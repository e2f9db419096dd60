"""What a lesson applies to, when it is published again."""

import pytest

TYPES = {"queue": "System", "cache": "System"}


def publish(memory, **lesson):
    lessons = [
        {"title": "Drain first", "text": "Stop the workers.", "entity_types": TYPES} | lesson
    ]
    return memory.publish_lessons(lessons=lessons)


def targets(memory, **clocks):
    return [fact.target for fact in memory.recall("Drain first", **clocks).facts]


@pytest.mark.parametrize(("again", "left"), [(["cache"], ["cache"]), ([], []), (None, ["queue"])])
def test_a_list_replaces_the_old_one_and_none_keeps_it(memory, again, left):
    first = publish(memory, applies_to=["queue"])
    second = publish(memory, applies_to=again)
    assert second.published[0].applies_to == targets(memory) == left
    assert publish(memory, applies_to=again).seq == second.seq
    assert targets(memory, as_of=f"@{first.seq}") == ["queue"]
    publish(memory, applies_to=["queue"])
    assert targets(memory) == ["queue"]
