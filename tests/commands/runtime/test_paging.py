"""Byte budgets, and continuing a result that was cut."""

import os

import msgspec
import pytest

from mnemolog.commands import Memory
from mnemolog.commands.runtime import paging
from mnemolog.ledger.errors import NotFound
from support.cli import spawned
from support.facts import arguments_for, tell

RECALL = {"query": "queue", "limit": 50}
LISTS = ("entities", "facts", "chunks", "session_turns", "events", "added", "removed", "changed")
LISTS += ("notes",)


@pytest.fixture(autouse=True)
def queues(memory):
    """Rows of every kind, mostly of three-byte characters."""
    facts = [f"queue:System --feeds--> worker{n}:System" for n in range(8)]
    memory.remember(**arguments_for(*facts, description="待ち行列" * 10))
    for n in range(1, 4):
        memory.remember(source_text="queue " * n + "語 " * 30, note_key=f"note{n}")
    memory.session_add_turn(session_id="s", role="user", text="the queue is long")
    memory.remember(source_text="I like a short queue", note_key="mine", dataset="user")


def size(page):
    return len(msgspec.json.encode(page))


def items(*pages):
    return sorted(
        (name, msgspec.json.encode(item))
        for page in pages
        for name in LISTS
        for item in page.get(name, ())
    )


def pages_after(memory, page, max_bytes=20_000):
    pages = []
    while token := page.get("continuation"):
        page = memory.call("continue_result", {"token": token, "max_bytes": max_bytes})
        pages.append(page)
    return pages


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("recall", RECALL),
        ("get_graph", {}),
        ("replay", {}),
        ("history", {"entity": "queue"}),
        ("log", {}),
        ("diff", {"start": "@1"}),
    ],
)
def test_pages_fit_in_utf8_bytes_and_add_up_to_the_whole(memory, tool, arguments):
    whole = memory.call(tool, arguments)
    first = memory.call(tool, arguments | {"max_bytes": 1_500})
    pages = [first, *pages_after(memory, first, 1_500)]
    assert len(pages) > 1
    assert max(map(size, pages)) <= 1_500
    assert items(*pages) == items(whole)
    for n, page in enumerate(pages, 1):
        assert page.get("remaining", 0) == len(items(*pages[n:]))
        assert page.get("truncated", False) == (n < len(pages))


def test_a_result_that_just_fits_is_not_cut(memory, data_dir):
    whole = memory.call("get_graph")
    assert memory.call("get_graph", {"max_bytes": size(whole)}) == whole
    assert not (data_dir / "continuations").exists()
    assert memory.get_graph(max_bytes=size(whole) - 1).truncated


def test_the_best_of_each_kind_is_kept(memory):
    whole, page = memory.call("recall", RECALL), memory.call("recall", RECALL | {"max_bytes": 2500})
    for name in ("entities", "facts", "chunks", "session_turns"):
        assert page[name]
        assert page[name] == whole[name][: len(page[name])]
    assert len(page["chunks"]) < len(whole["chunks"])


def test_an_item_over_the_budget_goes_alone_and_whole(memory):
    memory.session_add_turn(session_id="s", role="user", text="giant " * 500)
    page = memory.recall("giant", max_bytes=512)
    assert page.oversized_item
    assert page.session_turns[0].text == "giant " * 500


def test_a_continuation_survives_later_writes_and_a_restart(memory, tmp_path):
    whole, first = memory.call("recall", RECALL), memory.call("recall", RECALL | {"max_bytes": 900})
    tell(memory, "queue --feeds--> newcomer:System", source_text="queue queue queue")
    memory.rebuild()
    elsewhere = {"MNEMOLOG_PROJECT_DIR": str(tmp_path)}
    rest = spawned(f"continue {first['continuation']} --json", **elsewhere).json
    assert items(first, rest) == items(whole)
    assert rest["seq"] == whole["seq"]


def test_a_continuation_can_be_asked_for_twice(memory):
    token = memory.get_graph(max_bytes=900).continuation
    assert memory.continue_result(token=token) == Memory().continue_result(token=token)


@pytest.mark.parametrize(
    ("forgotten", "trace"),
    [
        ({"entity": "worker3"}, b"worker3"),
        ({"note": "note1"}, b"note1"),
        ({"note": "mine", "dataset": "user"}, b"short queue"),
        ({"session_id": "s"}, b"queue is long"),
    ],
)
def test_a_continuation_leaves_out_what_was_forgotten_since(memory, forgotten, trace):
    first = memory.call("recall", RECALL | {"max_bytes": 512})
    before = items(*pages_after(memory, first))
    memory.call("forget", forgotten)
    after = items(*pages_after(memory, first))
    assert after == [(name, item) for name, item in before if trace not in item]
    assert after != before


def test_a_forgotten_dataset_leaves_nothing_to_continue(memory):
    first = memory.call("get_graph", {"max_bytes": 512})
    memory.forget(whole_dataset=True)
    assert items(*pages_after(memory, first)) == []


@pytest.mark.parametrize("token", ["", "0123456789abcdef.0", "../machine-id.0"])
def test_an_unknown_continuation_is_refused(memory, token):
    with pytest.raises(NotFound, match="unknown or has expired"):
        memory.continue_result(token=token)


def test_old_continuations_are_cleared_away(memory, data_dir):
    old = memory.get_graph(max_bytes=512).continuation
    (saved,) = (data_dir / "continuations").iterdir()
    os.utime(saved, (0, saved.stat().st_mtime - paging.KEPT_SECONDS - 1))
    assert memory.continue_result(token=memory.get_graph(max_bytes=512).continuation).entities
    with pytest.raises(NotFound):
        memory.continue_result(token=old)
