"""A machine on the first release knows five agents, and refuses a result that names another."""

import json

import pytest

from mnemolog.commands.bootstrap import open_workspace
from mnemolog.commands.remotes.protocol import marked_line
from mnemolog.commands.remotes.server import answer
from support.log_forms import FORMS
from support.ssh import link, reply_of, script


def logs_in(home):
    return [FORMS[agent].write(home, "/w", [1]) for agent in ("claude", "qwen")]


def asked_by_the_first_release(tool, **arguments):
    request = json.dumps({"protocol": 1, "tool": tool, "arguments": arguments})
    (report,) = json.loads(marked_line(answer(open_workspace(), request.encode())))["reports"]
    return report


def test_it_is_answered_without_the_newer_agents_and_is_told_so(memory, scratch_home):
    _, newer = logs_in(scratch_home)
    memory.reindex()
    result = asked_by_the_first_release("search_sessions", query="question")["result"]
    assert [hit["source"] for hit in result["hits"]] == ["claude"]
    assert "qwen" not in json.dumps(result) and "upgrade" in result["warnings"][0]
    assert "upgrade" in asked_by_the_first_release("get_session", path=str(newer))["problem"]


@pytest.mark.parametrize("source", [None, "qwen", "claude,qwen"])
def test_this_release_gets_the_agents_that_it_asks_for(network, memory, data_dir, source):
    link(data_dir, far := network.machine("far"))
    logs_in(far.home)
    found = memory.search_sessions("question", source=source)
    assert ",".join(sorted(hit.source for hit in found.hits)) == (source or "claude,qwen")
    assert found.warnings == []
    assert memory.get_session(found.hits[-1].pointer).source == found.hits[-1].source


def test_it_is_asked_only_for_agents_that_it_knows(network, memory, data_dir, tmp_path):
    link(data_dir, far := network.machine("far"))
    refusal = {"status": "failed", "problem": "source cannot be 'qwen'; choose from claude"}
    script(far.program, f"cat >{tmp_path}/request; {reply_of(refusal)}")
    (warning,) = memory.search_sessions("question", source="qwen").warnings
    assert "outdated" in warning
    memory.search_sessions("question", source="claude,qwen")
    assert json.loads((tmp_path / "request").read_text())["arguments"]["source"] == "claude"
