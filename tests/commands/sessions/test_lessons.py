"""Lessons: publishing them, and where they come back."""

from pathlib import Path

import pytest

from mnemolog.ledger.errors import Conflict, InvalidInput, NotFound
from support.facts import tell, triples

TITLE, TEXT = "Drain before deploying", "Stop the workers first, or jobs are lost."


def publish(memory, session_id=None, dataset=None, **lesson):
    lessons = [{"title": TITLE, "text": TEXT} | lesson]
    return memory.publish_lessons(lessons=lessons, session_id=session_id, dataset=dataset)


def served(memory):
    """The texts of the lessons, which every channel must agree on."""
    start = memory.session_start(session_id="next").recent_lessons
    timeline = memory.session_timeline(session_id="next").prior_lessons
    recalled = memory.recall("anything", mode="rules").lessons
    assert [row.id for row in start] == [row.id for row in timeline] == [r.id for r in recalled]
    return [row.text for row in start]


def test_a_lesson_is_an_entity_with_its_text_and_what_it_applies_to(memory):
    tell(memory, "queue:System --uses--> Redis:Technology")
    types = {"Worker": "Component"}
    result = publish(memory, applies_to=["Queue", "worker"], entity_types=types, evidence="run 7")
    assert result.published[0].applies_to == ["queue", "worker"]
    graph = memory.get_graph()
    assert {(TITLE, "Lesson"), ("worker", "Component")} < {(e.name, e.type) for e in graph.entities}
    links = [fact for fact in graph.facts if fact.evidence == "run 7"]
    assert sorted(triples(links)) == [f"{TITLE} applies_to queue", f"{TITLE} applies_to worker"]
    assert [chunk.text for chunk in memory.recall("jobs lost").chunks] == served(memory) == [TEXT]


@pytest.mark.parametrize("lessons", [[], [{"title": TITLE, "text": TEXT}]])
def test_publishing_marks_the_session_distilled_even_with_no_lesson(memory, lessons):
    memory.session_add_turn(session_id="s", role="user", text="Hello.")
    assert not memory.session_end(session_id="s").distilled
    assert [row.id for row in memory.maintain().undistilled_sessions] == ["s"]
    memory.publish_lessons(session_id="s", lessons=lessons)
    assert memory.session_end(session_id="s").distilled
    assert memory.maintain().undistilled_sessions == []


def test_publishing_again_appends_nothing(memory):
    memory.session_start(session_id="s")
    lesson = {"applies_to": ["queue"], "entity_types": {"queue": "System"}, "evidence": "run 7"}
    assert publish(memory, "s", **lesson) == publish(memory, "s", **lesson)


def test_a_known_title_replaces_its_lesson_everywhere(memory):
    first, second = publish(memory), publish(memory, title=TITLE.upper(), text="Pause intake.")
    assert second.published[0].id == first.published[0].id
    assert served(memory) == ["Pause intake."]
    stale = memory.recall("jobs lost")
    assert stale.chunks == stale.entities == []
    assert memory.recall("x", mode="rules", as_of=f"@{first.seq}").lessons[0].text == TEXT


def test_the_newest_come_first_unless_recall_finds_a_match(memory):
    publish(memory)
    publish(memory, title="Pin versions", text="Builds drift.")
    assert served(memory) == ["Builds drift.", TEXT]
    assert memory.recall("lessons about workers").lessons[0].title == TITLE


def test_the_users_lessons_reach_every_project(memory):
    publish(memory, dataset="user")
    [row] = memory.session_start(dataset="elsewhere").recent_lessons
    assert (row.dataset, row.title) == ("user", TITLE)


def test_a_forgotten_lesson_is_served_nowhere_and_can_be_learned_again(memory):
    publish(memory)
    memory.forget(entity=TITLE)
    assert served(memory) == memory.recall("workers").chunks == []
    publish(memory, text="Pause intake.")
    assert served(memory) == ["Pause intake."]


def test_a_lesson_goes_with_its_text(memory):
    publish(memory)
    memory.forget(note=memory.session_start().recent_lessons[0].chunk_id)
    assert served(memory) == []
    publish(memory)
    assert served(memory) == [TEXT]


@pytest.mark.parametrize("forgotten", [{"session_id": "s"}, {"entity": "queue"}])
def test_a_lesson_outlives_its_session_and_what_it_applied_to(memory, forgotten):
    memory.session_start(session_id="s")
    publish(memory, "s", applies_to=["queue"], entity_types={"queue": "System"})
    memory.forget(**forgotten)
    assert served(memory) == [TEXT]


def test_a_lessons_evidence_checks_itself(memory):
    Path("deploy.sh").write_text("drain\n")
    types = {"queue": "System"}
    publish(memory, evidence="repo://deploy.sh#L1-L1", applies_to=["queue"], entity_types=types)
    Path("deploy.sh").write_text("restart\n")
    assert [fact.evidence_status for fact in memory.recall("queue").facts] == ["changed"]


@pytest.mark.parametrize(
    ("lesson", "error", "cause"),
    [
        ({"title": " "}, InvalidInput, "a title cannot be blank"),
        ({"text": " "}, InvalidInput, "has no text"),
        ({"title": "queue"}, Conflict, "names a System"),
        ({"applies_to": ["cache"]}, NotFound, "give its type in entity_types"),
    ],
)
def test_one_bad_lesson_refuses_the_whole_call(memory, lesson, error, cause):
    tell(memory, "queue:System --uses--> Redis:Technology")
    good = {"title": TITLE, "text": TEXT}
    with pytest.raises(error, match=cause):
        memory.publish_lessons(lessons=[good, {"title": "Other", "text": "x"} | lesson])
    assert served(memory) == []
