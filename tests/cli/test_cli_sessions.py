"""The verbs for sessions and procedures."""

import json
import re

import pytest

from mnemolog.commands import Memory
from support.cli import mnemolog, output_of

LESSON = {"title": "Drain first", "text": "Or jobs are lost."}


@pytest.fixture
def worked():
    """Session s goes from `run tests` to `deploy`, and succeeds. Gives the transition's id."""
    fact = "remember 'run tests:Procedure --leads_to--> deploy:Procedure' --json"
    told = mnemolog(f"{fact} --when green --do tag --avoid Fridays").json
    output_of("session turn s --text testing --at 'run tests'")
    output_of("session turn s --text shipping --at deploy --role assistant")
    for section in ("goals", "rules", "preferences"):
        output_of(f"session context s --section {section} --text 'my {section}'")
    output_of("session end s --outcome succeeded")
    return told["relations"][0]["id"]


def test_json_is_exactly_the_tools_result(worked):
    s = {"session_id": "s"}
    for line, tool, arguments in [
        ("session start s", "session_start", s),
        ("session get s", "session_get", s),
        ("session get s --as-of @6", "session_get", s | {"as_of": "@6"}),
        ("session get s --no-turns", "session_get", s | {"include_turns": False}),
        ("session timeline s --as-of @6", "session_timeline", s | {"as_of": "@6"}),
        ("session end s", "session_end", s),
        ("session list --as-of @6 -n 1", "list_sessions", {"as_of": "@6", "limit": 1}),
        ("guidance run tests --as-of @6", "guidance", {"procedure": "run tests", "as_of": "@6"}),
        ("guidance deploy --hops 1 --per-hop 1", "guidance", {"procedure": "deploy"}),
    ]:
        assert mnemolog(line, "--json").json == Memory().call(tool, arguments)


@pytest.mark.parametrize(
    "line",
    [
        "session get s --sections rules goals --json",
        "session get s --sections rules --json --sections=goals",
        "session --sections rules goals --no-turns --json get s",
        "session --json get --sections rules goals -- s",
    ],
)
def test_options_go_anywhere_and_sections_takes_several(worked, line):
    assert [row["section"] for row in mnemolog(line).json["context"]] == ["goals", "rules"]


@pytest.mark.parametrize("said", ["end", "--sections", "-Redis", "--"])
def test_an_options_value_is_never_taken_for_anything_else(said):
    output_of("session --role tool --text", said, "turn", "s")
    [turn] = Memory().session_get(session_id="s").turns
    assert (turn.role, turn.text) == ("tool", said)


def test_guidance_a_turn_and_recall_show_the_outcomes(worked):
    tally = f"  [1 ok / 0 failed / 0 abandoned]  [{worked}]"
    guidance = output_of("guidance run tests")
    assert guidance.splitlines()[1:5] == [
        f"  1. run tests --leads_to--> deploy{tally}",
        *("     when: green", "     do: tag", "     avoid: Fridays"),
    ]
    assert output_of("session turn t --text again --at 'run tests'").endswith(guidance)
    assert f"avoid Fridays{tally}\n" in output_of("recall deploy")
    Memory().dismiss_candidate(key=f"transition:{worked}", reason="CI deploys")
    assert "     dismissed: CI deploys\n" in output_of("guidance run tests")


def test_start_shows_what_stands_and_whose_it_is():
    rule = mnemolog("session context s --section rules --text Test --confidence 0.5 --json").json
    output_of("-d user session context s --section preferences --text -", stdin="Be brief")
    assert output_of("session start t").splitlines() == [
        *("Started session t.", "Context"),
        *("  rules: Test  (confidence 0.50)  [3]", "  user: preferences: Be brief  [3]"),
    ]
    retire = f"session context t --section rules --retire {rule['entry_id']}"
    assert output_of(retire) == "Retired entry 3.\n"
    assert "Test" not in output_of("session start t")


@pytest.mark.parametrize("sent", [[LESSON], {"lessons": [LESSON]}, LESSON])
def test_lessons_come_as_a_list_wrapped_or_alone(worked, sent):
    assert output_of("session lessons s", stdin=json.dumps(sent)).startswith(
        "lesson  Drain first\n"
    )
    assert output_of("session list").endswith("(2 turns; succeeded; distilled)\n")
    assert "Lessons\n  Drain first: Or jobs are lost.\n" in output_of("recall lessons")


@pytest.mark.parametrize("verb", ["session get s", "session timeline s"])
def test_continue_goes_on_in_the_same_form(worked, verb):
    for n in range(3):
        output_of("session turn s --text", f"{n} long " * 500)
    outcome = mnemolog(f"{verb} --max-bytes 512")
    token = re.fullmatch(r"\d+ more: mnemolog continue (.+)\n", outcome.err)[1]
    shown = outcome.out + output_of("continue", token)
    assert set(shown.splitlines()) == set(output_of(verb).splitlines())


def test_stored_text_cannot_fake_a_line():
    text = "canary\x1b[2J\r\nforged"
    output_of("remember 'a:Procedure --leads_to--> b:Procedure' --do", text)
    output_of("session turn s --at a --speaker", text, "--text", text)
    output_of("session context s --section rules --text", text)
    output_of("session lessons", stdin=json.dumps([{"title": text, "text": text}]))
    for line in ("session start", "session get s", "session timeline s", "guidance a"):
        lines = output_of(line).split("\n")
        assert any("canary\\" in each for each in lines)
        assert all(each.isprintable() and not each.startswith("forged") for each in lines)


@pytest.mark.parametrize(
    ("line", "stdin", "code", "cause"),
    [
        ("session turn --text hi", "", 2, "Missing argument 'ID'"),
        ("session turn s --text", "", 2, "requires an argument"),
        ("session context s --text x", "", 2, "Missing option '--section'"),
        ("session context s --section rules", "", 1, "cannot be blank"),
        ("session get s --sections rule", "", 2, "'rule' is not one of"),
        ("session get s", "", 1, "no session 's'"),
        ("session lessons", "", 1, "stdin is empty"),
        ("session lessons", "[{", 1, "not valid JSON"),
        ("session lessons", '[{"title": "x"}]', 1, "add text"),
        ("session lessons", "[]", 1, "nothing to publish"),
        ("guidance deploy", "", 1, "no step 'deploy'"),
    ],
)
def test_bad_input_gets_one_line_and_creates_nothing(data_dir, line, stdin, code, cause):
    outcome = mnemolog(line, stdin=stdin)
    assert (outcome.code, outcome.out) == (code, "")
    assert re.fullmatch(f"error: .*{re.escape(cause)}.*\n", outcome.err)
    assert not data_dir.exists()
