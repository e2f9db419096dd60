"""Text search, with no model: what a query finds, and that no query can break it."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mnemolog.commands.transcripts.snippets import Matcher
from mnemolog.projections.fulltext.schema import analyzer, stemmed
from mnemolog.projections.fulltext.tokens import words

NOTES = {
    "stem": "The worker keeps retrying failed jobs.",
    "accent": "Zoë Åberg works in Łódź.",
    "decomposed": "Meet at the cafe\u0301 nearby.",
    "snake": "Raise max_pool_size first.",
    "camel": "parseHTTPResponse drops headers.",
    "hash": "Fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8.",
    "short hash": "Reverted by 1a2b3c4.",
    "chinese": "我们的数据库使用PostgreSQL存储",
    "japanese": "デプロイは金曜日に禁止",
    "korean": "배포는 금요일에 금지",
    "hindi": "यह एक परीक्षण है",
    "plus": "The engine is C++ code.",
    "sharp": "Their client is C# code.",
    "path": "See src/billing/invoice.py::total and pass --dry-run.",
    "stop words": "To be or not to be",
}


@pytest.fixture
def found(memory):
    for key, text in NOTES.items():
        memory.remember(source_text=text, metadata={"case": key})
    return lambda query: [row.metadata["case"] for row in memory.recall(query).chunks]


def test_each_query_finds_its_note_and_no_other(found):
    expected = {
        "retries": "stem",
        "zoe aberg": "accent",
        "LODZ": "accent",
        "café": "decomposed",
        "pool": "snake",
        "maxPoolSize": "snake",
        "http response": "camel",
        "parse_http_response": "camel",
        "parsehttpresponse": "camel",
        "9fceb02d0ae598e95dc970b74767f19372d61af8": "hash",
        "9fceb02d0a": "hash",
        "1a2b3c4d5e6f7a8b9c0d1a2b3c4d5e6f7a8b9c0d": "short hash",
        "数据": "chinese",
        "库": "chinese",
        "postgresql": "chinese",
        "金曜日": "japanese",
        "배포": "korean",
        "परीक्षण": "hindi",
        "C++": "plus",
        "c#": "sharp",
        "invoice.py::total": "path",
        "--dry-run": "path",
        "what's the error: billing?": "path",
        "to be or not": "stop words",
    }
    assert {query: found(query) for query in expected} == {q: [n] for q, n in expected.items()}


def test_a_quoted_phrase_must_stand_as_it_is(found, memory):
    assert found('"Failed  jobs"') == ["stem"]
    assert found('"jobs failed"') == []
    memory.remember(source_text="Run job 1 of 10.", metadata={"case": "numbers"})
    assert (found('"of 10"'), found('"of 1"')) == (["numbers"], [])
    assert found('"数据库"') == ["chinese"]
    assert found('"--dry-run"') == ["path"]


def test_no_query_is_an_error(found):
    @settings(derandomize=True, database=None, deadline=None, suppress_health_check=[*HealthCheck])
    @given(
        st.text(st.characters(codec="utf-8") | st.sampled_from('"*:()[]^~\\+-/ 2025'), min_size=1)
    )
    def check(query):
        assert not query.strip() or set(found(query)) <= set(NOTES)

    check()


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=[*HealthCheck])
@given(st.text(st.sampled_from("abfAZ019_+#-./ \u00e9\u0301数据\u2014")))
def test_the_quick_way_to_stems_agrees_with_the_plain_one(text):
    assert stemmed(text).split() == analyzer().analyze(" ".join(words(text)))


@pytest.mark.parametrize(
    "run",
    [
        *("dying", "skies", "tries", "happily", "nobility", "sensibility", "Relational", "hoping"),
        *("generalization", "lying", "idly", "retry_count", "maxRetries", "C++", "9fceb02d0ae5"),
    ],
)
def test_the_quick_look_for_a_snippets_words_misses_none(run):
    for stem in stemmed(run).split():
        assert Matcher([(stem,)], stem).may_match(run), stem


def test_an_index_is_removed_although_its_lock_file_comes_back(memory, monkeypatch):
    memory.remember(source_text="the zebra is back")
    assert memory.recall("zebra").chunks
    rmdir, met = os.rmdir, []

    def overtaken(path, **options):
        if "fulltext" in str(path) and not met:
            met.append(path)
            Path(path, ".tantivy-meta.lock").touch()
        rmdir(path, **options)

    monkeypatch.setattr(os, "rmdir", overtaken)
    assert memory.erase(text="zebra", yes=True).erased and met
    assert not memory.recall("zebra").chunks
