"""The `review` verb lets a person keep, edit or undo what agents have stored."""

import shlex
from collections.abc import Iterator

import click

from ...commands.review.pending import Pending, PendingCapture, PendingCommit, Review
from ...commands.review.steps import (
    ReviewDrop,
    ReviewEdit,
    ReviewKeep,
    ReviewStore,
    ReviewUndo,
    Settled,
)
from ...ledger.errors import MnemologError
from ..invocation import Verbs, invocation, limit_option, result_of, run, text_or_stdin
from ..terminal import print_lines
from ..text import count, noted, one_line, when
from .corrections import can_ask, event_number, summary_lines


@click.group(cls=Verbs, invoke_without_command=True)
@limit_option("The newest N commits. Default: 20.")
@click.option("--list", "only_list", is_flag=True, help="Ask nothing, even on a terminal.")
def review(limit: int | None, only_list: bool) -> None:
    """Keep, edit or undo what agents have stored."""
    if click.get_current_context().invoked_subcommand:
        return
    if only_list or not can_ask():
        run(Review, {"limit": limit}, _pending_lines)
        return
    pending = result_of(Review, {"limit": limit})
    print_lines([_heading(pending), *(f"warning: {each}" for each in pending.warnings)])
    for item in (*pending.commits, *pending.captures):
        if not _settle(item, pending.dataset):
            return
    if pending.more:
        print_lines(["", f"{pending.more:,} more: mnemolog review"])


@review.command()
@click.argument("events", metavar="[@N]...", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Every commit that waits, listed or not.")
def keep(events: tuple[str, ...], every: bool) -> None:
    """Take commits off the list."""
    arguments = {"seqs": [*map(event_number, events)], "all": every}
    run(ReviewKeep, arguments, lambda result: [f"Kept {count(result.count, 'commit')}."])


@review.command()
@click.argument("event", metavar="@N")
@click.argument("text")
@click.option("--id", metavar="ID", help="Which of its texts, if it has several.")
def edit(event: str, text: str, id: str | None) -> None:
    """Reword what a commit stored, and keep it; - reads stdin."""
    arguments = {"seq": event_number(event), "text": text_or_stdin(text), "id": id}
    run(ReviewEdit, arguments, _stored_lines)


@review.command()
@click.argument("event", metavar="@N")
def undo(event: str) -> None:
    """Take a commit back."""
    run(ReviewUndo, {"seq": event_number(event)})


@review.command()
@click.argument("capture", metavar="ID")
@click.argument("text", required=False)
def store(**arguments: object) -> None:
    """Store what you asked an agent to remember, or TEXT in its place."""
    run(ReviewStore, arguments, _stored_lines)


@review.command()
@click.argument("capture", metavar="ID")
def drop(**arguments: object) -> None:
    """Delete it instead."""
    run(ReviewDrop, arguments, lambda _: ["Dropped."])


def _stored_lines(result: Settled) -> list[str]:
    return [f"Stored; {result.dataset} is at @{result.seq}"]


def _heading(pending: Pending) -> str:
    commits, asked = len(pending.commits) + pending.more, len(pending.captures)
    parts = (
        commits and f"{count(commits, 'commit')} by agents",
        asked and f"{count(asked, 'thing')} that you asked to have remembered",
    )
    listed = " and ".join(part for part in parts if part)
    heading = f"To review: {listed}" if listed else "Nothing to review."
    later = f" ({count(pending.under_way, 'request')} left to a conversation still under way)"
    return heading + later * bool(pending.under_way)


def _pending_lines(pending: Pending) -> Iterator[str]:
    yield _heading(pending)
    if pending.more:
        yield f"… ({pending.more:,} earlier with a larger -n)"
    for item in (*pending.commits, *pending.captures):
        yield from _item_lines(item, pending.dataset)
    named = invocation().dataset
    verb = f"mnemolog review{f' -d {shlex.quote(named)}' if named else ''}"
    if pending.commits:
        yield f"Keep: {verb} keep @N (or --all)"
        yield f"Edit: {verb} edit @N TEXT"
        yield f"Undo: {verb} undo @N (or mnemolog undo --conversation ID)"
    if pending.captures:
        yield f"Store or drop: {verb} store ID [TEXT], {verb} drop ID"


def _item_lines(item: PendingCommit | PendingCapture, home: str) -> Iterator[str]:
    if isinstance(item, PendingCapture):
        conversation = item.conversation and f"conversation {item.conversation}"
        yield noted(f"{item.id}  {when(item.at)}  you told {item.host}", conversation)
        yield f"  {one_line(item.text)}"
        return
    yield from summary_lines(item, home)
    for each in item.texts:  # an event's line has only the opening of a long text
        if not any(one_line(each.text) in line for line in item.lines):
            yield f"  {each.kind}: {one_line(each.text)}"


def _settle(item: PendingCommit | PendingCapture, home: str) -> bool:
    """Asks what to do with an item, and does it. Returns whether to go on."""
    print_lines(["", *_item_lines(item, home)])
    if isinstance(item, PendingCapture):
        steps = ["store", "edit", "drop"]
    else:
        steps = ["keep", *(["edit"] if item.texts else []), "undo"]
    by_key = {step[0]: step for step in (*steps, "next", "quit")}
    question = ", ".join(f"[{key}]{step[1:]}" for key, step in by_key.items())
    keys = click.Choice([*by_key], case_sensitive=False)
    step = by_key[click.prompt(question, "n", type=keys, show_choices=False)]
    try:
        if isinstance(item, PendingCapture):
            _settle_capture(item, step)
        else:
            _settle_commit(item, step)
    except MnemologError as error:
        print_lines([f"error: {error}"], error=True)
    return step != "quit"


def _settle_commit(item: PendingCommit, step: str) -> None:
    commit = {"seq": item.commit, "dataset": item.dataset}
    if step == "undo":
        run(ReviewUndo, commit)
    elif step == "keep":
        result_of(ReviewKeep, {"seqs": [item.commit], "dataset": item.dataset})
    for each in item.texts if step == "edit" else ():
        if text := _new_text(each.kind, each.text):
            run(ReviewEdit, commit | {"id": each.id, "text": text}, _stored_lines)


def _settle_capture(item: PendingCapture, step: str) -> None:
    if step == "drop":
        result_of(ReviewDrop, {"capture": item.id})
    elif step == "store":
        run(ReviewStore, {"capture": item.id}, _stored_lines)
    elif step == "edit" and (text := _new_text("text", item.text)):
        run(ReviewStore, {"capture": item.id, "text": text}, _stored_lines)


def _new_text(kind: str, old: str) -> str:
    print_lines([f"  {kind}: {one_line(old) or '(none)'}"])
    return click.prompt("  new text (Enter leaves it)", "", show_default=False).strip()
