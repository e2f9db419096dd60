"""This module answers recall's `why`: a file's owners, its commits, and the talk about it."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from msgspec import Struct

from ...ledger.errors import InvalidInput, quoted
from ...projections.fulltext.messages import Scope
from ...projections.message_runs import StoredMessage
from ..learning.commits import commit_passages
from ..learning.file_history import FileHistory, file_history
from ..learning.rows import learned_row
from ..learning.search import owners_of
from ..learning.store import erased_numbers
from ..project.evidence import Checkout
from ..project.git import GitFailed
from ..project.pointers import Pointer, pointer_in
from ..runtime.as_of import Clocks
from ..runtime.call import Call
from ..runtime.results import excerpt
from ..runtime.workspace import TRANSCRIPTS_DATASET
from ..transcripts.matching import MatchingMessages
from ..transcripts.messages import Messages
from ..transcripts.project_archive import sync_if_due
from ..transcripts.rows import pointer_to, timestamp
from .conversations import PASSAGE_CHARS_MAX, PassageRow, archive_clocks, earlier_conversations
from .render import Recalled

NAMES_LISTED_MAX = 5
CALLS_READ_MAX = 100


class Story(Struct):
    """This is pinned, so that a later page has the same commits."""

    place: Pointer
    history: FileHistory

    @property
    def paths(self) -> list[str]:
        return [self.place.path, *self.history.former_paths]


def story_of(call: Call, typed: str) -> Story:
    if pinned := call.pinned(Story):
        return pinned
    files, pointer = call.project_files, pointer_in(typed)
    if pointer.last < pointer.first:
        raise InvalidInput(f"the last line of {quoted(typed)} comes before its first")
    meant = files.files_meant(pointer.path) or [files.relative(pointer.path)]
    if len(meant) > 1:
        listed = ", ".join(meant[:NAMES_LISTED_MAX]) + ", …" * (len(meant) > NAMES_LISTED_MAX)
        raise InvalidInput(
            f"{len(meant)} files are called {quoted(pointer.path)}; pick one: {listed}"
        )
    if meant[0].startswith("/"):
        raise InvalidInput(f"{quoted(pointer.path)} is no file within this project; name one")
    place, top = pointer._replace(path=meant[0]), call.workspace.working_tree
    history = file_history(top, place)
    # Another file may have taken a former name.
    former = dict.fromkeys(history.former_paths)
    history.former_paths = [path for path in former if not files.has_file(path)]
    if not (history.commits or os.path.lexists(top / place.path)):
        history.warnings.append(f"{place.path} does not exist, and no commit has had it")
    return call.pin(Story(place, history))


def add_story(
    call: Call, result: Recalled, story: Story, clocks: dict[str, Clocks], limit: int
) -> None:
    """The latest commits are given, and always the first, which says why it is there at all."""
    top, commits = call.workspace.working_tree, story.history.commits
    shown = commits if len(commits) <= limit else [*commits[: limit - 1], commits[-1]]
    erased = erased_numbers(call.dataset(call.workspace.project_dataset))
    passages = owners_of(top, story.place.path, erased)
    with suppress(GitFailed):
        found = [each for each in commit_passages(top, shown) if each.number not in erased]
        passages += reversed({each.source: each for each in reversed(found)}.values())
    result.learned = [*map(learned_row, passages)]
    result.former_paths = story.history.former_paths
    result.warnings = result.warnings + story.history.warnings
    result.more += ["learned"] * (len(commits) > limit)
    if at := archive_clocks(call, clocks):
        if TRANSCRIPTS_DATASET not in call.pins.heads:
            result.warnings += sync_if_due(call)
        rows, wanted = [*_conversations(call, story, at)], (limit + 1) // 2
        result.conversations = rows[:wanted]
        result.more += ["conversations"] * (len(rows) > wanted)


def _conversations(call: Call, story: Story, clocks: Clocks) -> Iterator[PassageRow]:
    """One row for each: the request that led to its last call on the file, or else a mention."""
    dataset = call.dataset(TRANSCRIPTS_DATASET)
    head, point = call.locate(dataset, clocks)
    if not point.seq:
        return
    index, found = dataset.indexes.messages(head), dict[str, StoredMessage]()
    with call.reading(TRANSCRIPTS_DATASET) as reading:
        messages, within = Messages(reading), earlier_conversations(call, reading)
        seqs = range(point.seq + 1)
        calls = Scope(seqs=seqs, kinds=["tool_call"], within=within, files=story.paths)
        for spot, _ in MatchingMessages(index, messages, "", None).best(calls, CALLS_READ_MAX):
            message = messages.at(spot)
            if any(_is_one_of(call.project_files, each, story.paths) for each in message.files):
                found[message.transcript] = _request_before(messages, message)
        prose = Scope(seqs=seqs, kinds=["text"], within=within)
        for path in story.paths:
            mentions = MatchingMessages(index, messages, f'"{path}"', None)
            for spot, _ in mentions.best(prose, CALLS_READ_MAX):
                if path in (message := messages.at(spot)).text:
                    found.setdefault(message.transcript, message)
    for message in found.values():
        mention = max(message.text.find(path) for path in story.paths)
        start = message.text.rfind(" ", 0, max(0, mention - PASSAGE_CHARS_MAX // 2)) + 1
        yield PassageRow(
            pointer=pointer_to(message),
            role=message.role,
            date=(time := timestamp(message.at)) and time[:10],
            text="…" * bool(start) + excerpt(message.text[start:], PASSAGE_CHARS_MAX),
        )


def _is_one_of(files: Checkout, touched: str, paths: list[str]) -> bool:
    """The index matches any ending, so `a.py` would also stand for `lib/a.py`."""
    parts = PurePosixPath(touched).parts
    endings = ("/".join(parts[n:]) for n in range(touched.startswith("/"), len(parts)))
    return next((each for each in endings if each in paths or files.has_file(each)), "") in paths


def _request_before(messages: Messages, call: StoredMessage) -> StoredMessage:
    transcript = messages.transcripts.get(call.transcript)
    earlier = messages.walk(transcript, call.place, -1) if transcript else ()
    return next((each for each in earlier if each.role == "user" and each.is_prose), call)
