"""The command line, as a person or a script meets it."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from mnemolog.cli.main import mnemolog as root
from mnemolog.cli.verbs.catalog import TOPIC_OF
from mnemolog.commands import Memory
from mnemolog.commands.execution.catalog import OPERATIONS
from mnemolog.ledger.clock import DAY, system_clock
from support.cli import COMMAND, SECONDS_MAX, imported, mnemolog, output_of, spawned


@pytest.fixture
def owners():
    """Billing passes from Ines to Bo, in events 1 to 8. Gives the two facts' ids."""
    first = "remember 'billing:System --owned_by--> Ines:Person' --valid-from 2025-01 -e repo://a"
    ines = mnemolog(first, "--json").json
    output_of("ontology functional owned_by")
    bo = mnemolog("remember 'billing --owned_by--> Bo:Person' --valid-from 2025-06 --json").json
    return ines["relations"][0]["id"], bo["relations"][0]["id"]


def test_remember_says_what_is_new_and_what_it_superseded(owners):
    out = output_of("remember 'billing --owned_by--> Cy:Person' --valid-from 2025-09")
    entity, fact, superseded, position = out.splitlines()
    assert entity == "new entity  Cy:Person"
    assert fact.startswith("new fact    billing --owned_by--> Cy  [")
    assert superseded == f"superseded  billing --owned_by--> Bo  [{owners[1]}]"
    assert position.endswith(" is at @11")


def test_remember_puts_each_option_on_every_fact():
    output_of(
        "remember 'a:System --uses--> b:System' 'b --calls--> a' "
        "--desc why -e repo://x --valid-from 2020 --valid-to 2999"
    )
    keys = ("description", "evidence", "valid_from", "valid_to")
    rows = [[fact[key] for key in keys] for fact in mnemolog("graph --json").json["facts"]]
    assert rows == [["why", "repo://x", "2020", "2999"]] * 2


def test_remember_takes_notes_entities_and_json():
    output_of("remember --text - --key deploys --source wiki", stdin="Ship on\nTuesday")
    output_of("remember --entity queue:System --desc 'Holds jobs'")
    output_of("remember --entity queue:Component --retype")
    output_of("remember --stdin", stdin='{"entities": [{"name": "Bo", "type": "Person"}]}')
    assert output_of("recall tuesday") == "Notes\n  Ship on Tuesday  (wiki)  [deploys]\n"
    assert output_of("graph").splitlines()[1:] == ["  queue:Component  Holds jobs", "  Bo:Person"]


@pytest.mark.parametrize("verb", ["recall billing", "graph", "replay"])
def test_reads_travel_on_both_clocks(owners, verb):
    def owner(options=""):
        return set(re.findall(r"--owned_by--> (\w+)", output_of(f"{verb} {options}")))

    assert owner() == {"Bo"}
    assert owner("--as-of @4") == owner("--valid-at 2025-03") == {"Ines"}
    assert owner("--superseded") == {"Ines", "Bo"}


def test_recall_explains_and_says_when_nothing_matches(owners):
    assert re.search(r"\d\.\d\d = text \d\.\d\d \+ ", output_of("recall billing --explain"))
    assert re.fullmatch(r"Nothing in project-\w+ or user matches\.\n", output_of("recall zebra"))


def test_history_reads_as_a_timeline(owners):
    lines = output_of("history billing").splitlines()
    assert re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC  .+ via cli  \(person\)", lines[0])
    events = [line.split()[:2] for line in lines if line.startswith("  ")]
    assert events == [["@2", "create"], ["@4", "assert"], ["@7", "assert"], ["@8", "supersede"]]


def test_log_and_diff_show_what_came_later(owners):
    assert re.findall(r"@(\d+)", output_of("log --since @5")) == ["6", "7", "8"]
    lines = output_of("diff @4").splitlines()
    assert "+ billing --owned_by--> Bo" in lines
    assert "- billing --owned_by--> Ines  (superseded)" in lines


def test_supersede_merge_and_forget_change_the_graph():
    told = mnemolog("--json remember 'a:System --uses--> b:System' 'a --uses--> c:System'").json
    old, new = (fact["id"] for fact in told["relations"])
    assert output_of(f"supersede {old} {new}").splitlines()[:2] == [
        "superseded  a --uses--> b",
        "by          a --uses--> c",
    ]
    assert output_of("merge c b").startswith("b is now an alias of c")
    assert "c (System)  (aliases is now b)" in output_of("diff @7")
    assert output_of("merge b c").startswith("Both are names of c already")
    assert output_of("forget --entity a").startswith("Forgot 1 entity")
    assert output_of("graph").splitlines()[1:] == ["  c:System  (also b)"]


@pytest.mark.parametrize("event", ["@7", "7"])
def test_undo_says_what_it_reversed(owners, event):
    assert "undone  assert billing --owned_by--> Bo" in output_of("undo", event)
    assert re.findall(r"--owned_by--> (\w+)", output_of("graph")) == ["Ines"]
    assert output_of("undo", event) == "@8 was undone already.\n"


def test_observations_are_shown_with_the_ids_that_forget_them():
    def observed():
        return dict(re.findall(r"    - (.+)  \[(\w+)\]", output_of("recall queue")))

    output_of("remember --entity queue:System --observe 'Is slow' --observe 'Has two shards'")
    assert observed().keys() == {"Is slow", "Has two shards"}
    output_of("forget --observation", observed()["Is slow"])
    assert observed().keys() == {"Has two shards"}


def test_recall_shows_confidence_as_it_fades():
    fact = {"source": "a", "name": "uses", "target": "b", "confidence": 0.8}
    output_of("remember --entity a:System --entity b:System")
    output_of("remember 'a --calls--> b' --confidence 0.9 --strength 0")
    assert mnemolog("graph --json").json["facts"][0]["strength"] == 0
    assert "calls--> b  (confidence 0.90)" in output_of("recall calls")
    a_month_ago = Memory(clock=lambda: system_clock() - 30 * DAY)
    ends = [{"name": name, "type": "System"} for name in "ab"]
    a_month_ago.remember(entities=ends, relations=[fact], dataset="old")
    assert "uses--> b  (confidence 0.40, was 0.80)" in output_of("recall uses -d old")


def test_recall_speaks_of_evidence_only_once_it_has_changed():
    Path("a.py").write_text("import b\n")
    output_of(f"{FACT} -e repo://a.py#L1-L1")
    assert "(repo://a.py#L1-L1)" in output_of("recall uses")
    Path("a.py").write_text("import c\n")
    assert "(repo://a.py#L1-L1; evidence changed)" in output_of("recall uses")


def test_an_overview_shows_the_buckets_that_have_a_summary(owners):
    Memory().set_bucket_summary(bucket_id="bucket:System:0", summary="One system, billing.")
    lines = output_of("recall overview").splitlines()
    assert lines == ["Overview", "  System: One system, billing."]


def test_a_turn_is_recalled_until_its_session_is_forgotten():
    output_of("session turn s1 --speaker Bo --occurred-at 2025-03-04 --text -", stdin="Use Redis")
    assert output_of("recall redis") == "Turns\n  Bo: Use Redis  (s1; 2025-03-04)\n"
    output_of("forget --session s1")
    assert output_of("recall redis").startswith("Nothing")


def test_the_store_describes_and_checks_itself(owners, data_dir):
    assert "Functional relations: owned_by (one per source)" in output_of("ontology")
    assert f"(this project)\nKept in {data_dir};" in output_of("datasets")
    assert "is indexed up to @8" in output_of("index")
    assert output_of("rebuild graph").startswith("Rebuilt graph from 8 events")
    assert "is sound: 8 events" in output_of("verify")


@pytest.mark.parametrize("line", ["verify --head {}", """tool verify '{{"head": "{}"}}'"""])
def test_verify_exits_1_when_it_fails(owners, line):
    outcome = mnemolog(line.format("0" * 64))
    assert outcome.code == 1
    assert "cut short or rewritten" in outcome.out


@pytest.mark.parametrize("verb", ["graph --superseded", "recall billing", "log", "diff @1"])
def test_continue_goes_on_in_the_same_form(owners, verb):
    outcome, shown = mnemolog(f"{verb} --max-bytes 512"), set()
    assert outcome.err
    while outcome.err:
        shown |= set(outcome.out.splitlines())
        outcome = mnemolog(re.fullmatch(r"\d+ more: mnemolog (.+)\n", outcome.err)[1])
    _heading, *rows = output_of(verb).splitlines()
    assert shown | set(outcome.out.splitlines()) >= set(rows)


@pytest.mark.parametrize(
    ("line", "topic"), [("remember --text hi", "remember"), ("remote list", "remote")]
)
def test_a_verb_loads_no_other_topic(line, topic):
    script = (
        "import sys; from mnemolog.cli.main import run; run(sys.argv[1:]);"
        "print(*(name for name in sys.modules if name.startswith('mnemolog.')))"
    )
    done = subprocess.run([COMMAND[0], "-c", script, *line.split()], capture_output=True, text=True)
    loaded = set(done.stdout.splitlines()[-1].split())
    topics = {f"mnemolog.cli.verbs.{each}" for each in TOPIC_OF.values()}
    assert loaded & topics == {f"mnemolog.cli.verbs.{topic}"}
    assert not loaded & {"mnemolog.commands.recall.recall", "mnemolog.commands.history.undo"}


def test_a_later_page_is_text_in_a_process_of_its_own(owners):
    token = mnemolog("log --max-bytes 1024 --json").json["continuation"]
    assert " via cli  (person)\n" in spawned(f"continue {token}").out


def test_every_verb_has_help_and_every_tool_is_listed():
    verbs = root.list_commands(None)
    assert {"remember", "transcripts", "serve"} <= set(verbs)
    for verb in verbs:
        assert output_of(verb, "--help").startswith(f"Usage: mnemolog {verb}")
    assert [line.split()[0] for line in output_of("tool --list").splitlines()] == list(OPERATIONS)
    assert mnemolog("tool get_session --schema").json["required"] == ["path"]
    assert re.fullmatch(r"mnemolog \d\S+\n", output_of("--version"))


@pytest.mark.parametrize(
    "line",
    [
        "--json -d work session turn s --text hi",
        "session --json -d work turn s --text hi",
        "session turn s --text hi --json --dataset work",
        "-d other session turn s --json --text hi -d work",
    ],
)
def test_global_options_go_on_either_side_of_the_verb(line):
    assert mnemolog(line).json["dataset"] == "work"
    assert Memory().list_datasets().datasets == ["work"]


def test_json_is_exactly_the_tools_result(owners):
    for line, tool, arguments in [
        ("recall who owns billing", "recall", {"query": "who owns billing"}),
        ("recall billing -d user", "recall", {"query": "billing", "datasets": ["user"]}),
        ("history billing -n 2", "history", {"entity": "billing", "limit": 2}),
        ("graph --as-of @4", "get_graph", {"as_of": "@4"}),
        ("replay", "replay", {}),
        ("diff @4 @8", "diff", {"start": "@4", "end": "@8"}),
        ("log", "log", {}),
        ("ontology", "describe_ontology", {}),
        ("datasets", "list_datasets", {}),
        ("verify", "verify", {}),
    ]:
        expected = Memory().call(tool, arguments)
        assert mnemolog(line, "--json").json == expected
        assert mnemolog(f"tool {tool} --stdin", stdin=json.dumps(arguments)).json == expected


def test_only_text_output_is_clipped():
    output_of("session turn s --text", "word " * 10_000)
    assert output_of("recall word").endswith("more with --json)\n")
    assert mnemolog("recall word --json").json["session_turns"][0]["text"] == "word " * 10_000


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_stdin_may_come_from_windows(encoding):
    sent = '{\r\n"entities": [{"name": "Zoë", "type": "Person"}]\r\n}\r\n'.encode(encoding)
    assert mnemolog("tool remember --stdin", stdin=sent).json["entities"][0]["name"] == "Zoë"


FACT = "remember 'a:System --uses--> b:System'"
BAD_INPUT = [  # the call, its stdin, its exit code, the cause and the fix
    ("remember 'a:Persn --uses--> b:System'", b"", 1, "not an entity type", "mean 'Person'"),
    (f"{FACT} 'a --uses--> c'", b"", 1, "no entity 'c'", "give it a type"),
    (f"{FACT} --valid-from 03/06/2025", b"", 1, "day/month or month/day", "write 2025-06-03"),
    (f"{FACT} --valid-from 2025 --valid-to 2020", b"", 1, "is not after", "swap"),
    (f"{FACT} 'a uses b'", b"", 1, "no --relation--> arrow", "write it in quotes"),
    ("remember a:System --uses--", b"", 2, "split a fact", "Put it in quotes"),
    ("remember 'a:System --Runs On--> b:System'", b"", 1, "not a relation name", "'runs_on'"),
    ("remember", b"", 1, "nothing to remember", "give facts"),
    ("remember --text x --valid-from 2025", b"", 2, "belongs to a fact", "remember --help"),
    ("tool remember --stdin", b'{"source_text": "x"', 1, "not valid JSON", "such as"),
    ("tool remember --stdin", b'["x"]', 1, "not a JSON object", "send the arguments as"),
    ("tool remember --stdin", b'{"source_text": "\xe9"}', 1, "stdin is not valid UTF-8", "convert"),
    ("tool remember --stdin", b'{"sumary": "x"}', 1, "no argument 'sumary'", "mean 'summary'"),
    ("tool remember --stdin", b'{"summary": "x", "z": null}', 1, "no argument 'z'", "it takes"),
    ("tool remembr", b"", 1, "no tool 'remembr'", "mean 'remember'"),
    (f"{FACT} --evidnce x", b"", 2, "--evidnce", "--evidence"),
    ("remembr", b"", 2, "No such command", "--help"),
    ("graph \udcff", b"", 2, "extra argument", "graph --help"),
    ("remember --text \udcff", b"", 1, "not valid Unicode", "send it as UTF-8"),
    (f"{FACT} -d ../escape", b"", 1, "cannot name a dataset", "no '..'"),
    ("recall x -n 0", b"", 1, "limit must be", ">= 1"),
    ("remember --text x --confidence 0", b"", 2, "belongs to a fact", "remember --help"),
    (f"{FACT} --observe x", b"", 2, "belongs to an entity", "--entity"),
    (f"{FACT} --confidence 2", b"", 1, "confidence must be", "<= 1"),
    ("undo yesterday", b"", 2, "not an event's number", "write @42"),
    ("recall --force", b"", 2, "No such option", "Put -- before text"),
    ("ontology import nosuch.ttl", b"", 2, "or directory. See", "import --help"),
    ("ontology add Person", b"", 1, "is a built-in type", "choose another name"),
    ("remember --entity '\u200b \ufeff:System'", b"", 1, "name cannot be", "give one"),
    ("tool remember --stdin", rb'{"summary": "\ud83d"}', 1, "lacks its second half", "UTF-8"),
    ("forget", b"", 2, "Give an ID, or one of", "--entity"),
    ("continue 0123456789abcdef.1", b"", 1, "unknown or has expired", "ask again"),
]


@pytest.mark.parametrize(
    ("line", "stdin", "code", "cause", "fix"), BAD_INPUT, ids=lambda each: ascii(each)[:30]
)
def test_bad_input_gets_one_line_and_creates_nothing(data_dir, line, stdin, code, cause, fix):
    outcome = mnemolog(line, stdin=stdin)
    assert (outcome.code, outcome.out) == (code, "")
    assert re.fullmatch(f"error: .*{re.escape(cause)}.*{re.escape(fix)}.*\n", outcome.err)
    as_json = mnemolog(line, "--json", stdin=stdin)
    error = json.loads(as_json.err)
    assert (as_json.code, as_json.out, f"error: {error['message']}\n") == (code, "", outcome.err)
    assert (error["code"] == "usage") == (code == 2)
    assert not data_dir.exists()


def test_bad_input_appends_nothing(owners):
    before = output_of("verify")
    for line, stdin, code, *_ in BAD_INPUT:
        assert mnemolog(line, stdin=stdin).code == code
    assert output_of("verify") == before


def test_a_data_folder_that_cannot_be_made_is_named(data_dir):
    data_dir.write_text("a file")
    outcome = mnemolog(FACT)
    assert outcome.code == 1
    assert re.fullmatch("error: cannot use the data folder .*permissions\n", outcome.err)


def test_a_working_folder_that_is_gone_is_named():
    Path.cwd().rmdir()
    assert mnemolog(FACT).err.startswith("error: cannot find the folder '.'")


def test_control_characters_in_stored_text_are_inert():
    text = "canary\x1b[2J\x07\x9b1m\u202e\r\nforged"
    output_of(
        "remember",
        f"{text}:Topic --about--> b:Topic",
        *(part for option in ("--desc", "-e", "--text", "--source") for part in (option, text)),
    )
    output_of("session turn", text, "--speaker", text, "--text", text)
    for line in ("recall canary", "graph", "log", "diff @1", "recall canary --json"):
        lines = output_of(line).split("\n")
        assert any("canary\\" in each for each in lines)
        assert all(each.isprintable() and not each.startswith("forged") for each in lines)
    assert mnemolog("recall canary --json").json["session_turns"][0]["text"] == text


def test_an_ascii_locale_loses_nothing():
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    told = spawned("remember --entity 東京:Place", **ascii_only)
    assert "\\u6771\\u4eac:Place" in told.out
    assert spawned("graph --json", **ascii_only).json["entities"][0]["name"] == "東京"


def test_a_closed_pipe_ends_quietly(owners):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        done = subprocess.run(
            [*COMMAND, "graph"], stdout=pipe, stderr=subprocess.PIPE, timeout=SECONDS_MAX
        )
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.parametrize(
    ("line", "model"),
    [(f"{FACT} --valid-from 2025-06", ""), ("history billing", ""), ("recall billing", "none")],
)
def test_a_plain_verb_imports_nothing_heavy(owners, line, model):
    outcome = spawned(line, PYTHONPROFILEIMPORTTIME="1", MNEMOLOG_MODEL=model)
    packages = imported(outcome.err)
    assert outcome.code == 0
    assert "lmdb" in packages
    assert not packages & {"pydantic", "mcp", "numpy", "onnxruntime", "rdflib", "rich"}


def redirected(line):
    command = ["sh", "-c", f'"$@" {line}', "sh", *COMMAND]
    return subprocess.run(command, capture_output=True, text=True, timeout=SECONDS_MAX)


def test_closed_streams_count_as_empty():
    assert redirected('tool remember \'{"summary": "kept"}\' <&- >&- 2>&-').returncode == 0
    assert "kept" in output_of("recall kept")
    assert redirected("tool remember --stdin <&-").stderr.startswith("error: there is nothing")


def test_output_that_cannot_be_written_gets_one_line():
    done = redirected("graph 1</dev/null")
    assert done.returncode == 1
    assert re.fullmatch("error: the call ran, but its result cannot be written .*\n", done.stderr)


def test_a_type_gets_the_right_article():
    output_of("remember --entity launch:Event")
    warning = mnemolog("remember --entity launch:Issue").err
    assert "stays an Event; pass retype to make it an Issue" in warning
    output_of("remember --entity launch:Issue --retype")
    assert "now an Issue" in output_of("history launch")


def test_an_overview_with_no_summaries_does_not_call_the_memory_empty(owners):
    assert output_of("recall give me an overview").startswith("No summary matches; `context`")
