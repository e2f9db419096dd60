"""`search_sessions`: what it finds, in what order, and what it leaves out."""

import json
import os
import shutil
from datetime import timedelta

import anyio
import pytest
from mcp import Client, StdioServerParameters

from mnemolog.commands.transcripts.search import KINDS
from mnemolog.ledger.errors import InvalidInput
from support.agent_logs import START, claude_session, codex_session
from support.bulk_model import WordEmbedder, memory_with
from support.cli import COMMAND, output_of
from support.prerequisites import shared


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def say(scratch_home):
    return lambda *texts: claude_session(scratch_home, "s", [("user", text) for text in texts])


@pytest.fixture
def two_agents(scratch_home):
    steps = [("user", "retry it"), ("reasoning", "retry?"), ("result", "retry failed")]
    claude_session(scratch_home, "old", steps, cwd="/w/shop")
    codex_session(scratch_home, "new", steps[:1], cwd="/w/blog", start=START + timedelta(days=40))


def snippets(memory, query, **options):
    return [hit.snippet for hit in memory.search_sessions(query, **options).hits]


def connect():
    arguments = [*COMMAND[1:], "serve"]
    return Client(StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ)))


async def call(client, tool, arguments, **options):
    reply = await client.call_tool(tool, arguments, **options)
    assert not reply.is_error, reply.content[0].text
    return json.loads(reply.content[0].text)


def test_messages_with_every_word_come_first(memory, say):
    say("backoff backoff backoff", "lorem " * 300 + "backoff test", *["test"] * 5, "unrelated")
    hits = memory.search_sessions("backoff test").hits
    assert [hit.lineno for hit in hits[:2]] == [2, 1]
    assert [hit.rank < -1 for hit in hits] == [True] + [False] * 6


def test_a_plain_question_finds_its_answer(memory, say):
    say("why was the build slow", "Unseeded jitter made backoff flaky.", "the test passed")
    best = snippets(memory, "why was the backoff test flaky?")[0]
    assert best == "Unseeded jitter made [[backoff]] [[flaky]]."


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [
        ("retries", "it retried twice", "it [[retried]] twice"),
        ("kuber", "on Kubernetes", "on [[Kubernetes]]"),
        ("configurat", "the configuration", "the [[configuration]]"),
        ("retry_count", "set retryCount=3", "set [[retryCount]]=3"),
        ("backoff", "in test_backoff_cap", "in [[test_backoff_cap]]"),
        ("src/net/pool.py", "see src/net/pool.py:12", "see [[src]]/[[net]]/[[pool]].[[py]]:12"),
        ("连接池", "数据库连接池满了", "数据库[[连接池]]满了"),
        ("池", "连接池满了", "连接[[池]]满了"),
        ("cafe", "au café", "au [[café]]"),
        ('"C++" AND (', "in C++ only", "in [[C++]] only"),
    ],
)
def test_forms_of_a_word_are_found_and_marked(memory, say, query, text, marked):
    say(text, "something else")
    assert snippets(memory, query) == [marked]


def test_a_snippet_is_short_and_lies_where_most_words_are(memory, say):
    say(
        "flaky " + "lorem " * 99 + "flaky backoff " + "ipsum " * 99,
        "汉" * 999 + "连接" + "汉" * 999,
    )
    [english], [chinese] = snippets(memory, "flaky backoff"), snippets(memory, "连接")
    assert english.startswith("…lorem lorem lorem [[flaky]] [[backoff]] ipsum")
    assert "[[连接]]" in chinese
    assert len(english) < 150 and len(chinese) < 150


@pytest.mark.parametrize("tag", ["system-reminder", "mnemolog-memory"])
def test_injected_text_is_found_only_on_request(memory, say, tag):
    say(f"<{tag}>walrus</{tag}>fix the build")
    assert snippets(memory, "walrus") == []
    assert snippets(memory, "build") == ["fix the [[build]]"]
    [hit] = memory.search_sessions("walrus", include_injected=True).hits
    assert hit.envelope == 1


OLD, NEW = ["old text", "old tool_result"], ["new text"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, NEW + OLD),
        ({"source": "codex, pi"}, NEW),
        ({"kinds": "reasoning,tool_result"}, ["old reasoning", "old tool_result"]),
        ({"cwd": "shop"}, OLD),
        ({"cwd": "nowhere"}, []),
        ({"since": "2026-02-01"}, NEW),
        ({"exclude_session_ids": ["new", "unknown"], "host": "local"}, OLD),
        ({"source": "claude", "limit": 1, "kinds": "text"}, OLD[:1]),
    ],
    ids=str,
)
def test_filters(memory, two_agents, options, expected):
    memory.reindex()
    hits = memory.search_sessions("retry", **options).hits
    assert sorted(f"{hit.session_id} {hit.kind}" for hit in hits) == expected


@pytest.mark.parametrize("name", ["source", "kinds", "since", "host"])
def test_a_wrong_filter_is_refused_and_not_taken_for_no_hits(memory, name):
    with pytest.raises(InvalidInput, match=name):
        memory.search_sessions("retry", **{name: "nonsense"})


@pytest.mark.parametrize(
    ("variable", "own", "other"),
    [
        ("CLAUDE_CODE_SESSION_ID", "old", "new"),
        ("CODEX_THREAD_ID", "new", "old"),
        ("PI_SESSION_ID", "new", "old"),
        ("OPENCODE_SESSION_ID", "new", "old"),
        ("CURSOR_CONVERSATION_ID", "new", "old"),
        ("COPILOT_AGENT_SESSION_ID", "new", "old"),
    ],
)
def test_the_callers_conversation_is_left_out(
    memory, two_agents, monkeypatch, variable, own, other
):
    monkeypatch.setenv(variable, own)
    found = memory.search_sessions("retry")
    assert ({hit.session_id for hit in found.hits}, found.excluded_sessions) == ({other}, [own])
    assert len(snippets(memory, "retry", include_current_session=True)) == 3


def test_a_file_finds_the_conversations_that_touched_it(memory, scratch_home):
    read, edit = (("call", tool, {"file_path": "src/pool.py"}) for tool in ("Read", "Edit"))
    claude_session(scratch_home, "read", [read, ("assistant", "it leaks")])
    claude_session(scratch_home, "edited", [read, edit], start=START + timedelta(days=1))
    claude_session(scratch_home, "spoke", [("user", "src/pool.py leaks")])
    for path in ("src/pool.py", "./src/pool.py", "pool.py", "/w/src/pool.py"):
        hits = memory.search_sessions(file=path).hits
        assert [hit.session_id for hit in hits] == ["edited", "read"], path
    assert snippets(memory, "", file="ool.py") == []
    assert snippets(memory, "leaks", file="pool.py") == ["it [[leaks]]"]
    assert "Edit" in output_of("transcripts search --file src/pool.py")


def test_semantic_finds_prompts_and_answers_by_meaning(semantic_memory, scratch_home):
    steps = [("user", "The kitten sleeps on the sofa"), ("assistant", "Invoices go out monthly")]
    claude_session(scratch_home, "s", [*steps, ("result", "A kitten is asleep")])
    assert snippets(semantic_memory, "cat napping") == []
    assert semantic_memory.reindex(semantic=True).embedded == 2
    assert snippets(semantic_memory, "cat napping", semantic=True) == [steps[0][1]]
    assert snippets(semantic_memory, "cat napping", semantic=True, source="codex") == []
    semantic_memory.forget_transcript("s")
    assert snippets(semantic_memory, "cat napping", semantic=True) == []


def test_semantic_without_a_model_searches_by_words_and_says_so(memory, two_agents):
    found = memory.search_sessions("retry", semantic=True)
    assert len(found.hits) == 3 and "words only" in found.warnings[0]


def test_a_search_by_words_embeds_nothing(two_agents):
    embedder = WordEmbedder()
    memory = memory_with(embedder)
    memory.search_sessions("retry")
    with pytest.raises(InvalidInput, match="search_sessions"):
        memory.recall("retry", datasets=["transcripts"])
    assert embedder.embedded == []
    memory.search_sessions("retry", semantic=True)
    assert embedder.embedded == ["retry it"]


@pytest.mark.anyio
async def test_a_server_embeds_the_transcripts_in_the_background(real_model, two_agents, data_dir):
    async with connect() as client:
        assert (await call(client, "search_sessions", {"query": "retry"}))["hits"]
        with anyio.fail_after(60):
            while not (data_dir / "datasets" / "transcripts" / "embeddings").exists():
                await anyio.sleep(0.05)


@pytest.mark.anyio
async def test_a_host_names_its_conversation_in_meta(two_agents):
    async with connect() as client:
        for meta in ({"threadId": "new"}, {"x-codex-turn-metadata": {"session_id": "new"}}):
            found = await call(client, "search_sessions", {"query": "retry"}, meta=meta)
            assert {hit["session_id"] for hit in found["hits"]} == {"old"}


@pytest.mark.anyio
async def test_mnemos_arguments_and_fields_over_mcp(two_agents):
    theirs = json.loads(shared("peers/interfaces.json").read_text())["mnemo"]["tools"]
    async with connect() as client:
        ours = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
        found = await call(client, "search_sessions", {"query": "retry", "source": "claude"})
        path, line = found["hits"][0]["path"], found["hits"][0]["lineno"]
        results = {
            "search_sessions": found,
            "get_context": await call(client, "get_context", {"path": path, "line": line}),
            "get_session": await call(client, "get_session", {"path": path, "limit": 2}),
            "reindex": await call(client, "reindex", {}),
            "list_recent_sessions": await call(client, "list_recent_sessions", {}),
        }
    for tool, result in results.items():
        shape = theirs[tool]["result"]
        assert set(theirs[tool]["args"]) <= set(ours[tool]["properties"]), tool
        assert set(shape.get("keys", ())) <= set(result), tool
        for name, keys in shape.get("nested_keys", {}).items():
            inner = result[name.removesuffix("[]")]
            assert set(keys) <= set(inner[0] if name.endswith("[]") else inner), (tool, name)
        if shape["type"] == "array":  # ours is an object around it
            rows = result.get("messages") or result["sessions"]
            assert set(shape["item_keys"]) <= set(rows[0]), tool


def install(sample, home):
    agent = sample.parent.name
    folder = (
        home
        / {
            "claude": ".claude/projects/p",
            "codex": ".codex/sessions",
            "pi": ".pi/agent/sessions/p",
            "opencode": ".local/share/opencode" + "/exports" * (sample.suffix == ".json"),
        }[agent]
    )
    folder.mkdir(parents=True, exist_ok=True)
    copy = shutil.copytree if sample.is_dir() else shutil.copyfile
    return copy(sample, folder / sample.name)


def test_every_phrase_of_the_sample_logs_is_found_with_its_role_and_kind(memory, scratch_home):
    samples = shared("data/transcripts")
    expected = json.loads((samples / "expect.json").read_text())
    logs = {name: str(install(samples / name, scratch_home)) for name in expected}
    memory.reindex()

    def is_found(log, row):
        hits = memory.search_sessions(row["phrase"], kinds=",".join(KINDS)).hits
        return any(
            (hit.role, hit.kind) == (row["role"], row["kind"])
            and row["phrase"] in memory.get_context(hit.pointer, **alone).messages[0].text
            for hit in hits
            if hit.path.startswith(log)
        )

    alone = {"before": 0, "after": 0, "full": True}
    rows = [(logs[name], row) for name in expected for row in expected[name]]
    assert len(rows) == 54
    # That one is the host's own prompt, which counts as injected.
    assert [row["phrase"] for log, row in rows if not is_found(log, row)] == ["Warmup"]
