"""A conversation's outline, and texts split at their matches."""

import pytest

from mnemolog.commands.transcripts import outline
from mnemolog.ledger.errors import NotFound
from support.agent_logs import START, claude_session


@pytest.fixture
def synced(memory, scratch_home):
    def sync(steps):
        claude_session(scratch_home, "s1", steps)
        return memory.list_recent_sessions().sessions[0].pointer

    return sync


def shown(parts):
    return "".join(f"«{part}»" if n % 2 else part for n, part in enumerate(parts))


@pytest.mark.parametrize(
    ("query", "marked"),
    [
        ("retry", "«Retrying», it «retries»;\n  twice"),
        ("flak", "🙂 a «flaky» test"),
        ("configurat", "the «configuration»"),
        ("delay", "call «maxDelay» or «max_delay»"),
        ("retry", "[[ [[wiki]] [[«retry»]], a[«retry»]] if [[ -f x ]]"),
        ("缓存", "清除«缓存»以后"),
        ("the retry", "the «retry»"),
        ("", "nothing [[here]]"),
    ],
)
def test_a_text_and_its_snippet_are_marked_as_the_search_finds_them(memory, synced, query, marked):
    text = marked.replace("«", "").replace("»", "")
    assert shown(memory.mark_matches(query=query, texts=[text]).parts[0]) == marked
    if query:
        synced([("user", text)])
        snippets = [hit.snippet for hit in memory.search_sessions(query=query).hits]
        (parts,) = memory.mark_matches(query=query, texts=snippets, snippets=True).parts
        assert shown(parts) == " ".join(marked.split())


def test_marks_are_bounded_and_the_text_stays_whole(memory):
    text = "retry " * (outline.MARKS_PER_TEXT_MAX + 5)
    (parts,) = memory.mark_matches(query="retry", texts=[text]).parts
    assert (len(parts) // 2, "".join(parts)) == (outline.MARKS_PER_TEXT_MAX, text)


def test_an_outline_covers_the_whole_conversation_from_any_pointer(memory, synced):
    steps = [("user", "Why so slow?"), *(("assistant", f"step {n}") for n in range(1, 700))]
    steps[3] = ("user", "<system-reminder>retry</system-reminder>")
    steps[5] = ("result", "pad " * 5_000 + "retries")
    steps[690] = ("assistant", "Retrying.")
    found = memory.outline_session(path=f"{synced(steps)}/650", query="retry")
    assert (found.title, found.matches) == ("Why so slow?", [5, 690])
    assert found.places == [place for place in range(700) if place != 3]
    assert found.times == [START.timestamp() + place for place in found.places]


def test_an_outline_says_where_it_stops(memory, synced, monkeypatch):
    monkeypatch.setattr(outline, "OUTLINE_PAGES_MAX", 1)
    found = memory.outline_session(path=synced([("user", f"step {n}") for n in range(501)]))
    assert (len(found.places), found.matches) == (500, [])
    assert found.warnings == ["only the first 500 messages are outlined"]


def test_a_forgotten_conversation_has_no_outline(memory, synced):
    pointer = synced([("user", "hello")])
    memory.forget_transcript(pointer)
    with pytest.raises(NotFound):
        memory.outline_session(path=pointer)
