"""Each stated limit: at it, just over it and far over it, in processes with capped resources.

What takes seconds to store at its limit is stored only with `--long`.
"""

import json
import re
import resource
from collections.abc import Callable
from typing import NamedTuple

import pytest

from mnemolog.commands.bootstrap import open_workspace
from mnemolog.commands.graph.ontology.rdf_import import DEPTH_MAX
from mnemolog.commands.recall.recall import DATASETS_MAX
from mnemolog.commands.runtime import limits
from mnemolog.commands.transcripts.search import HITS_MAX
from mnemolog.ledger.errors import MnemologError
from mnemolog.ledger.log import COMMIT_BYTES_MAX, COMMIT_EVENTS_MAX
from mnemolog.mcp_server.tools import Tools
from support.agent_logs import claude_session
from support.capped import CAPS, run_capped, serving
from support.facts import arguments_for, tell
from support.prerequisites import REPOSITORY

ITEMS, MIB = limits.ITEMS_MAX, 1 << 20
FACT = "billing:System --uses--> Redis:Technology"


def things(names):
    return [{"name": name, "type": "Concept"} for name in names]


def link(target, name="uses", **details):
    return {"source": "billing", "name": name, "target": target, **details}


def nested(levels):
    return {"a": nested(levels - 1)} if levels else 1


def alike(count):
    return things(f"service {n}" for n in range(count))


def values(count, start=lambda n: None):
    """Of one functional slot."""
    relations = [link(f"service {n}", "runs_on", valid_from=start(n)) for n in range(count)]
    return {"entities": alike(count), "relations": relations}


def restated(count):
    return {"relations": [link("Redis", evidence=f"run {n}") for n in range(count)]}


def feedback(count):
    content = " ".join(f"+n{n}" for n in range(count))
    return {"session_id": "s", "section": "feedback", "content": content}


def observed(count):
    """One event for each observation, and one for the entity."""
    texts = [f"o{n}" for n in range(count - 1)]
    parts = (texts[n : n + ITEMS] for n in range(0, len(texts), ITEMS))
    return {"entities": [{"name": "log", "type": "Concept", "observations": p} for p in parts]}


def copied(mebibytes):
    """The source is copied to each fact."""
    relations = [link("Redis", f"r{n}") for n in range(2 * mebibytes - 1)]
    return {"source": "x" * (MIB // 2), "relations": relations}


def classes(count, prefix, parent):
    head = "@prefix : <urn:x:> . @prefix r: <http://www.w3.org/2000/01/rdf-schema#> .\n"
    lines = (
        f":{prefix}{n} a r:Class{f'; r:subClassOf :{prefix}{n - 1}' * (parent and n > 0)} .\n"
        for n in range(count)
    )
    return {"text": head + "".join(lines), "format": "turtle", "name": prefix}


class Limit(NamedTuple):
    tool: str
    arguments: Callable[[int], dict]
    most: int
    far: int
    slow: bool = False


def recall(**arguments):
    return {"query": "billing", **arguments}


LIMITS = {
    "text": Limit("remember", lambda n: {"source_text": "x" * n}, limits.TEXT_CHARS_MAX, 15 * MIB),
    "query": Limit("recall", lambda n: {"query": "q" * n}, limits.QUERY_CHARS_MAX, 10**6),
    "name": Limit(
        "remember", lambda n: {"entities": things(["語" * n])}, limits.NAME_CHARS_MAX, 10**6
    ),
    "items": Limit("remember", lambda n: {"entities": alike(n)}, ITEMS, 10**5, slow=True),
    "keys": Limit(
        "remember", lambda n: {"summary": "k", "metadata": dict.fromkeys(range(n), 1)}, ITEMS, 10**5
    ),
    "feedback": Limit("session_set_context", feedback, ITEMS, 10**5, slow=True),
    "repeats": Limit("remember", restated, limits.REPEATS_MAX, ITEMS),
    "lessons": Limit(
        "publish_lessons",
        lambda n: {"lessons": [{"title": "L", "text": "x"}] * n},
        limits.REPEATS_MAX,
        ITEMS,
    ),
    "values": Limit("remember", values, limits.REPEATS_MAX, 2_000),
    "nesting": Limit(
        "remember",
        lambda n: {"relations": [link("Redis", metadata=nested(n))]},
        limits.NESTING_MAX,
        300,
    ),
    "rows": Limit("recall", lambda n: recall(limit=n), limits.RESULTS_MAX, 10**18),
    "datasets": Limit(
        "recall", lambda n: recall(datasets=[f"d{d}" for d in range(n)]), DATASETS_MAX, ITEMS
    ),
    "hops": Limit("recall", lambda n: recall(hops=n), limits.HOPS_MAX, 10**18),
    "depth": Limit("import_ontology", lambda n: classes(n + 1, "Deep", True), DEPTH_MAX, 1_100),
}
LONG_LIMITS = {
    "events": Limit("remember", observed, COMMIT_EVENTS_MAX, 10 * COMMIT_EVENTS_MAX),
    "bytes": Limit("remember", copied, COMMIT_BYTES_MAX >> 20, 5_000),
    "classes": Limit("import_ontology", lambda n: classes(n, "Wide", False), ITEMS, 4 * ITEMS),
}


@pytest.fixture
def stored(memory):
    tell(memory, FACT)
    memory.declare_functional_relations(names=["runs_on"])
    return lambda: memory.log(limit=1).seq


def through_cli(tool, arguments, caps=CAPS):
    stdin = json.dumps(arguments).encode()
    done = run_capped("--json", "tool", tool, "--stdin", stdin=stdin, caps=caps)
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    answer = json.loads(done.stdout or done.stderr)
    assert done.returncode == ("code" in answer)
    return answer


def try_limit(call, stored, limit, *, accept=True):
    before = stored()
    for size in (limit.most + 1, limit.far):
        refusal = call(limit.tool, limit.arguments(size))
        assert re.search(rf"\b{limit.most}\b", refusal.get("message", "").replace(",", "")), size
    assert stored() == before
    if accept:
        answer = call(limit.tool, limit.arguments(limit.most))
        assert "seq" in answer, answer
        assert (stored() > before) == (limit.tool != "recall")


def assert_usable(call):
    assert call("recall", recall())["entities"][0]["name"] == "billing"
    assert "seq" in call("maintain", {})
    assert "seq" in call("history", {"entity": "billing"})


def test_the_docs_state_the_limits_that_the_code_has():
    section = (REPOSITORY / "docs/reference/interfaces.md").read_text().partition("## Limits")[2]
    rows = re.findall(r"^\| (.+) \| (\d.*) \|$", section, re.MULTILINE)
    stated = {what: re.findall(r"\d+", most.replace(",", "")) for what, most in rows}
    assert {what: [*map(int, numbers)] for what, numbers in stated.items()} == {
        "a text": [limits.TEXT_CHARS_MAX],
        "a query": [limits.QUERY_CHARS_MAX],
        "a name": [limits.NAME_CHARS_MAX],
        "items in a list, keys in an object, names in feedback": [ITEMS],
        "statements of one fact or lesson in a call": [limits.REPEATS_MAX],
        "undated values for one functional slot in a call": [limits.REPEATS_MAX],
        "stdin, or a request to the server": [limits.REQUEST_BYTES_MAX >> 20],
        "one commit": [COMMIT_EVENTS_MAX, COMMIT_BYTES_MAX >> 20],
        "names of one entity, after merges": [limits.NAMES_PER_ENTITY_MAX],
        "nesting of metadata": [limits.NESTING_MAX],
        "rows of each kind in a recall": [limits.RESULTS_MAX],
        "datasets in a recall": [DATASETS_MAX],
        "hops": [limits.HOPS_MAX],
        "an imported ontology": [ITEMS, DEPTH_MAX],
        "hits in a search of transcripts": [HITS_MAX],
        "the reply to a write over MCP": [limits.WRITE_REPLY_BYTES_MAX],
    }


def test_one_server_keeps_every_limit_and_stays_usable(stored, long):
    with serving() as server:
        for limit in LIMITS.values():
            try_limit(server.call, stored, limit, accept=long or not limit.slow)
        assert_usable(server.call)


def pytest_generate_tests(metafunc):
    if "name" in metafunc.fixturenames:
        long = metafunc.config.getoption("--long")
        metafunc.parametrize("name", list(LIMITS | LONG_LIMITS) if long else ["text"])


def test_the_command_keeps_each_limit_and_stays_usable(stored, name):
    try_limit(through_cli, stored, (LIMITS | LONG_LIMITS)[name])
    assert_usable(through_cli)


def test_a_small_call_that_would_make_a_huge_commit_is_refused_before_it_is_built(stored):
    assert "128 MiB" in through_cli("remember", copied(5_000))["message"]


@pytest.mark.parametrize("id_first", [True, False])
def test_the_server_answers_a_huge_or_bottomless_request_and_lives_on(stored, long, id_first):
    id, before = b'"id":"x7"', stored()
    head = b'{%b"method":"tools/call","params":{"name":"remember","arguments":{"summary":'
    head %= (id + b",") * id_first
    tail = b'}},"jsonrpc":"2.0"%b}' % ((b"," + id) * (not id_first))
    room = limits.REQUEST_BYTES_MAX - len(head + tail) - 4
    with serving(CAPS | {resource.RLIMIT_DATA: 300 * MIB}) as server:
        for body, cause in [
            ([b'"', *[b"x" * MIB] * (300 if long or id_first else 20), b'"'], "over 16 MiB"),
            ([b'"ok"', b" " * (room + 1)], "over 16 MiB"),
            ([b"[" * 100_000, b"]" * 100_000], "nested over 32 deep"),
        ]:
            reply = server.exchange(head, *body, tail)
            assert (reply["id"], reply["error"]["code"]) == ("x7", -32600)
            assert cause in reply["error"]["message"]
        assert stored() == before
        assert not server.exchange(head, b'"ok"', b" " * room, tail)["result"]["isError"]
        assert server.call("remember", {"summary": '\\"[{' * 1_000})["seq"] == before + 2


@pytest.mark.parametrize(
    ("piece", "count", "cause"),
    [(b" ", 100 * MIB, b"over 16 MiB"), (b"[", 100_000, b"nested over 32 deep")],
)
def test_the_command_refuses_a_huge_or_bottomless_stdin(data_dir, piece, count, cause):
    done = run_capped("tool", "remember", "--stdin", stdin=piece * count)
    assert (done.returncode, cause in done.stderr, data_dir.exists()) == (1, True, False)


def test_the_worst_calls_within_the_limits_end_within_the_caps(stored, long):
    count, side = (ITEMS, 100) if long else (300, 15)
    nodes = [f"n{n}" for n in range(side)]
    dense = [link(b) | {"source": a} for a in nodes for b in nodes if a != b]
    names = [f"t{n}" for n in range(count)]
    types = dict.fromkeys(names, "Concept")
    pieces = ("2020 ", "3 May 2020 ", '"a" ', "how do ", "語")
    queries = [(piece * 10 * count)[: 10 * count] for piece in pieces]
    calls = [
        ("remember", values(count, lambda n: f"{1000 + n // 12}-{n % 12 + 1:02}")),
        ("recall", {"query": "billing runs on service in 1990", "limit": 1_000}),
        ("remember", {"entities": things(nodes), "relations": dense}),
        ("recall", {"query": "n1", "hops": 6, "limit": 1_000, "mode": "neighbourhood"}),
        ("remember", {"entities": [{"name": "Redis", "observations": [n]} for n in names]}),
        (
            "publish_lessons",
            {"lessons": [{"title": "L", "text": "x", "applies_to": names, "entity_types": types}]},
        ),
        *((tool, {"query": query}) for query in queries for tool in ("recall", "search_sessions")),
    ]
    with serving() as server:
        for tool, arguments in calls:
            assert "seq" in server.call(tool, arguments)
        assert_usable(server.call)


def test_a_chain_of_merges_ends_at_its_limit(memory):
    memory.remember(entities=alike(limits.NAMES_PER_ENTITY_MAX + 1))
    for n in range(limits.NAMES_PER_ENTITY_MAX - 1):
        memory.merge_entities(keep=f"service {n + 1}", drop=f"service {n}")
    with pytest.raises(MnemologError, match="100 names at most"):
        memory.merge_entities(keep="service 100", drop="service 0")
    assert len(memory.recall("service 0").entities[0].aliases) == 99


def test_ordinary_use_needs_little_address_space(real_model):
    caps = {resource.RLIMIT_CPU: 100, resource.RLIMIT_AS: 2 << 30}
    assert through_cli("remember", arguments_for(FACT), caps)["relations"]
    found = through_cli("recall", {"query": "which cache does invoicing need"}, caps)
    assert ([fact["target"] for fact in found["facts"]], found["pending"]) == (["Redis"], 0)
    assert found["embedder"] != "none"


def test_a_search_of_transcripts_is_cut_at_its_limit(memory, scratch_home):
    for n in range(HITS_MAX + 1):
        claude_session(scratch_home, f"s{n}", [("user", f"retry number {n}")])
    assert len(memory.search_sessions(query="retry", limit=10**9).hits) == HITS_MAX


def reply_to(tool, arguments):
    text = Tools(open_workspace()).call(tool, arguments).content[0].text
    assert len(text.encode()) <= limits.WRITE_REPLY_BYTES_MAX
    return json.loads(text)


def test_the_reply_to_a_large_write_keeps_its_first_items_and_counts_the_rest(memory):
    secret = "token ghp_" + "a1B2" * 9
    reply = reply_to("remember", {"entities": alike(600), "source_text": secret})
    assert reply["truncated"]
    assert reply["entities"][0]["name"] == "service 0"
    assert len(reply["entities"]) + reply["remaining"] == len(memory.get_graph().entities) == 600
    assert "secrets were masked" in reply["warnings"][-2]


def test_a_session_starts_with_every_rule_however_long_one_is(memory):
    for content in ("語" * limits.TEXT_CHARS_MAX, "Never push to main."):
        memory.session_set_context(session_id="s", section="rules", content=content)
    reply = reply_to("session_start", {})
    long, short = (entry["content"] for entry in reply["standing_context"])
    assert (long.lstrip("語"), short, reply["remaining"]) == ("…", "Never push to main.", 0)
