"""A digest gives a conversation's prompts, conclusions, files and failures in a few KB."""

from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec import json

from ...projections.message_runs import StoredMessage
from ...projections.transcripts import Transcript
from ..runtime.results import Item, excerpt
from .error_lines import gist
from .rows import Pointed, pointer_to
from .tool_runs import ToolRun, short_path, tool_runs

PROMPTS_BYTES_MAX = 2_000
CONCLUSIONS_BYTES_MAX = 2_000
FILES_BYTES_MAX = 800
FAILURES_BYTES_MAX = 1_200
TEXT_CHARS = (600, 400, 280, 200, 140)
"""Texts are clipped to the first of these lengths at which all fit. After that, rows go."""


class DigestRow(Pointed, kw_only=True):
    text: str


class Digest(Item, kw_only=True):
    prompts: list[DigestRow]
    conclusions: list[DigestRow]
    """The last answer to each prompt."""
    files: list[DigestRow]
    """Those that were edited, each at its last edit."""
    failures: list[DigestRow]
    """Each different one, with whether its command passed later."""
    left_out: dict[str, int]
    """How many rows of each list found no room, and how many files were only read."""

    def lists(self) -> dict[str, list[DigestRow]]:
        return {
            "prompts": self.prompts,
            "conclusions": self.conclusions,
            "files": self.files,
            "failures": self.failures,
        }


def digest_of(transcript: Transcript, messages: Iterable[StoredMessage]) -> Digest:
    prompts, conclusions, read = list[DigestRow](), dict[int, DigestRow](), set[str]()
    files, failures = dict[str, DigestRow](), _Failures()

    def noting() -> Iterator[StoredMessage]:
        for message in messages:
            if message.is_prose and message.role == "user":
                prompts.append(_row(message, message.text))
            elif message.is_prose and message.role == "assistant":
                conclusions[len(prompts)] = _row(message, message.text)
            read.update(message.files)
            yield message

    for run in tool_runs(noting()):
        failures.note(run)
        for path in () if run.failed else run.edited:
            files[path] = _row(run.call, short_path(path, transcript))
    lists = {
        "prompts": (prompts, PROMPTS_BYTES_MAX),
        "conclusions": ([*conclusions.values()], CONCLUSIONS_BYTES_MAX),
        "files": ([*files.values()], FILES_BYTES_MAX),
        "failures": (failures.rows(), FAILURES_BYTES_MAX),
    }
    kept = {name: _fitted(*each) for name, each in lists.items()}
    counts = {name: len(rows) - len(kept[name]) for name, (rows, _) in lists.items()}
    counts["files_read"] = len(read - files.keys())
    return Digest(**kept, left_out={name: count for name, count in counts.items() if count})


class _Failures:
    def __init__(self) -> None:
        self._rows: dict[str, DigestRow] = {}
        self._times = Counter[str]()
        self._open: dict[object, set[str]] = {}
        """The failures of each command that has yet to pass."""

    def note(self, run: ToolRun) -> None:
        if run.failed:
            what = f"{excerpt(run.command or run.tool, 50)}: {gist(run.result.text)}"
            self._rows[what] = _row(run.result, what)
            self._times[what] += 1
            self._open.setdefault(run.programs or what, set()).add(what)
        elif run.passed:
            self._open.pop(run.programs, None)

    def rows(self) -> list[DigestRow]:
        unresolved = {what for each in self._open.values() for what in each}
        for what, row in self._rows.items():
            times = f"({self._times[what]} times) " * (self._times[what] > 1)
            row.text = "(passed later) " * (what not in unresolved) + times + row.text
        return [*self._rows.values()]


def _row(message: StoredMessage, text: str) -> DigestRow:
    return DigestRow(pointer=pointer_to(message), text=excerpt(text, TEXT_CHARS[0]))


def _fitted(rows: list[DigestRow], bytes_max: int) -> list[DigestRow]:
    """The middle goes first, since the start has the task and the end has the outcome."""
    order = sorted(range(len(rows)), key=lambda n: min(2 * n, len(rows) - 1 - n))
    kept: dict[int, DigestRow] = {}
    for chars in TEXT_CHARS:
        kept, room = {}, bytes_max
        for n in order:
            row = DigestRow(pointer=rows[n].pointer, text=excerpt(rows[n].text, chars))
            if (room := room - len(json.encode(row))) < 0:
                break
            kept[n] = row
        else:
            break
    return [kept[n] for n in sorted(kept)]
