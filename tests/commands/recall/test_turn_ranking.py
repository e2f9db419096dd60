"""Turns are ranked with their neighbours, their speaker and their date."""

import pytest

CHAT = [
    ("march", "2025-03-04", "Ines Varga", "I moved the queue to Kafka."),
    ("march", "2025-03-04", "Tomas", "Good. What did you pick for tracing?"),
    ("march", "2025-03-04", "Ines Varga", "Jaeger, in the end."),
    ("june", "2025-06-10", "Tomas", "I moved the queue to RabbitMQ."),
    ("june", "2025-06-10", "Ines Varga", "Lunch is here."),
]


@pytest.fixture(params=["memory", "semantic_memory"])
def chat(request):
    memory = request.getfixturevalue(request.param)
    for session, day, speaker, text in CHAT:
        memory.session_add_turn(
            session_id=session, role="user", text=text, speaker=speaker, occurred_at=day
        )
    return memory


def texts(memory, query, **options):
    return [row.text for row in memory.recall(query, **options).session_turns]


def test_the_speaker_and_the_date_in_a_question_decide_between_like_turns(chat):
    kafka, rabbit = CHAT[0][3], CHAT[3][3]
    assert texts(chat, "Where did Ines move the queue?")[0] == kafka
    assert texts(chat, "Where did Tomas move the queue?")[0] == rabbit
    assert texts(chat, "queue move in March 2025")[0] == kafka
    assert texts(chat, "queue move on 10 June 2025")[0] == rabbit
    assert kafka in texts(chat, "Where did Tomas move the queue?"), "a facet never filters"


def test_an_answer_is_found_by_the_words_of_its_question(chat):
    assert texts(chat, "What did Ines pick for tracing?")[0] == "Jaeger, in the end."


def test_a_day_is_enough_to_find_what_was_said_on_it(chat):
    assert set(texts(chat, "what happened on 2025-06-10")[:2]) == {CHAT[3][3], CHAT[4][3]}


def test_later_turns_have_no_part_in_a_question_about_the_past(chat):
    first = chat.recall("Kafka").session_turns[0]
    assert texts(chat, "tracing", as_of=f"@{first.turn_id}") == []
    assert texts(chat, "Kafka queue", as_of=f"@{first.turn_id}") == [first.text]


def test_the_legs_add_up_and_an_unrelated_question_finds_no_turn(chat):
    rows = chat.recall("When did Ines move the queue in 2025?", explain=True).session_turns
    assert rows and all(sum(row.explain.values()) == pytest.approx(row.score) for row in rows)
    assert texts(chat, "How far away is the moon?") == []
