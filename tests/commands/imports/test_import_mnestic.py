"""`import` of a mnestic-mcp store: its export and its database."""

import json
import shutil
import sqlite3
import sys
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import pytest

from mnemolog.commands import Memory
from mnemolog.ledger.errors import InvalidInput
from support.mnestic import Mnestic, ids
from support.prerequisites import missing, shared

START = 1_735_689_600_000_000  # 2025-01-01
DAY = 86_400_000_000


def version(id, day, text, *, born=None):
    """With no text, a delete."""
    at = START + day * DAY
    return [id, [at, text is not None], text or "", {}, at if born is None else START + born * DAY]


def export(history, links=()):
    return {
        "memories_hist": {"headers": ["id", "at", "text", "meta", "created_at"], "rows": history},
        "links": {
            "headers": ["src", "dst", "rel", "weight", "created_at"],
            "rows": [[src, dst, "near", weight, START + 20 * DAY] for src, dst, weight in links],
        },
    }


def take(document, encoding="utf-8", **arguments):
    Path("export.json").write_text(json.dumps(document, indent=1), encoding, newline="\r\n")
    return imported("export.json", **arguments)


def imported(path, **arguments):
    return Memory().call("import", {"path": str(path), **arguments})


def texts(t="2999-01-01"):
    return {row["id"]: row["text"] for row in Mnestic().recall_as_of(t=t)["memories"]}


def reasons(report, key):
    return {remark["reason"]: remark["count"] for remark in report.get(key, ())}


def needs_engine():
    if find_spec("mnestic") is None:
        missing("the mnestic package is not installed")


@pytest.mark.parametrize("name", ["mnestic-export.json", "mnestic.db"])
def test_the_sample_has_its_counts_its_present_and_its_past(name, tmp_path):
    if name.endswith(".db"):
        needs_engine()
    copy = Path(shutil.copyfile(shared(f"data/stores/{name}"), name))
    before = copy.read_bytes()
    report, server = imported(copy), Mnestic()
    counts = {"memories": 5, "earlier versions": 2, "deletions": 1, "links": 2}
    assert report["added"] == counts
    assert reasons(report, "skipped") == reasons(report, "changed") == {}
    assert [server.stats()[key] for key in ("memories", "links", "history_rows")] == [5, 2, 8]
    assert set(ids(server.list_recent())) == {"owner", "db", "auth", "rule", "zh"}
    assert server.list_recent(n=1)["memories"] == [
        {
            "id": "owner",
            "text": "Mara Quill owns billing-service.",
            "meta": {"kind": "ownership", "source": "user"},
            "created_at": "2026-12-25T05:17:37.923671+00:00",
        }
    ]
    related = server.find_related(id="owner", weighted=True)["related"]
    assert [(row["id"], row["cost"]) for row in related] == [("db", 1.0), ("auth", 1.5)]
    earlier = "2026-12-25T05:17:38.168324Z"
    assert len(texts(earlier)) == 6
    assert texts(earlier)["owner"] == "Ines Varga owns billing-service."
    assert ids(server.recall_as_of(t=earlier, query="who owns billing")) == ["owner", "db"]
    assert ids(server.search(query="Ines Redis")) == []

    again = imported(copy)
    assert (again["present"], again["seq"]) == (counts, report["seq"])
    assert (copy.read_bytes(), list(Path().iterdir())) == (before, [copy])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_history_is_replayed_in_order_of_time(encoding):
    history = [version("a", 6, "new"), version("a", 4, None), version("a", 2, "two", born=0)]
    take(export([*history, version("a", 0, "one")]), encoding)
    past = [texts(f"2025-01-0{day}").get("a") for day in (1, 3, 5, 7)]
    assert past == ["one", "two", None, "new"]
    assert Mnestic().list_recent()["memories"][0]["created_at"] == "2025-01-07T00:00:00+00:00"


def test_a_later_export_brings_only_what_is_new_and_spares_what_was_changed_here():
    first = [version(id, 0, "old") for id in "abcd"]
    take(export(first, [("a", "b", 1.0)]))
    server = Mnestic()
    server.update(id="b", text="mine")
    server.delete(id="c")
    later = [*(version(id, 1, "new", born=0) for id in "abc"), version("d", 1, None)]
    report = take(export(first + later, [("a", "b", 3.0)]))
    assert texts() == {"a": "new", "b": "mine"}
    assert reasons(report, "skipped") == {"the memory has been changed here since": 2}
    assert server.find_related(id="a", weighted=True)["related"][0]["cost"] == 3


def test_an_id_that_is_taken_is_left_alone():
    Mnestic().store_memory(id="a", text="mine")
    history = [version("a", 0, "theirs"), version("a", 1, None), version("b", 0, "b")]
    report = take(export(history, [("b", "a", 1.0), ("b", "nowhere", 1.0)]))
    assert texts() == {"a": "mine", "b": "b"}
    assert sorted(reasons(report, "skipped").values()) == [1, 1, 2]


def test_an_export_of_the_present_alone_keeps_both_times():
    headers = ["id", "text", "meta", "created_at", "updated_at", "emb"]
    rows = [["a", "x", {}, START, START + 5 * DAY, [0.5]], ["b", "y", None, *[START + DAY] * 2, []]]
    report = take({"memories": {"headers": headers, "rows": rows}})
    assert (report["added"], len(report["changed"])) == ({"memories": 2}, 1)
    listed = Mnestic().list_recent()["memories"]
    assert [(r["id"], r["created_at"][:10]) for r in listed] == [
        ("a", "2025-01-01"),
        ("b", "2025-01-02"),
    ]


def test_erased_text_comes_back_neither_as_history_nor_by_importing_again():
    document = export([version("a", 0, "hunter2 opens it"), version("a", 1, "ask", born=0)])
    take(document)
    Memory().call("erase", {"text": "hunter2", "yes": True})
    take(document)
    assert (texts("2025-01-01"), texts()) == ({}, {"a": "ask"})


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"memories_hist": []}, "memories_hist .* headers and rows"),
        (export([version("a", 0, "x"), ["b"]]), "memories_hist row 2 .* 1 values for 5 headers"),
        (export([["a", "today", "x", {}, 1]]), "row 1 .* at is 'today'"),
        (export([["a", [10**30, True], "x", {}, 1]]), "row 1 .* at.0 is"),
        (export([version("a", 0, "x")], [("a", "a", "heavy")]), "links row 1 .* weight is 'heavy'"),
        ({"db_meta": {"headers": ["k", "v"], "rows": [["schema_version", "2"]]}}, "version is '2'"),
    ],
)
def test_a_bad_export_is_refused_with_the_place_before_anything_is_written(change, words):
    with pytest.raises(InvalidInput, match=words):
        take(export([version("a", 0, "x")]) | change)
    assert texts() == {}


def empty_database():
    with closing(sqlite3.connect("memory.db")) as database:
        database.execute("CREATE TABLE cozo (k BLOB PRIMARY KEY, v BLOB)")
    return "memory.db"


def test_a_database_without_the_package_names_the_ways_out(monkeypatch):
    monkeypatch.setitem(sys.modules, "mnestic", None)
    with pytest.raises(InvalidInput, match=r"extra `mnestic`.*export_relations"):
        imported(empty_database())


def test_another_database_of_the_same_engine_is_refused():
    needs_engine()
    with pytest.raises(InvalidInput, match="cannot be read as a store of mnestic-mcp"):
        imported(empty_database())
