"""This module finds where an error was met before, and what was done until its command passed."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import TYPE_CHECKING, ClassVar, Literal

from msgspec import Struct

from ...ledger.events import Id
from ...projections.transcripts import Transcript
from ..runtime.results import Item, excerpt
from ..runtime.workspace import TRANSCRIPTS_DATASET
from .error_lines import Signature
from .messages import Messages
from .rows import Pointed, pointer_to, timestamp
from .tool_runs import ToolRun, short_path, tool_runs

if TYPE_CHECKING:
    from ...projections.fulltext.messages import MessageSearch

OUTPUTS_READ_MAX = 200
MESSAGES_BEFORE_MAX = 40
"""A result's call lies no further back than this."""
MESSAGES_AFTER_MAX = 400
"""What passes later than this owes it to other work."""
STEPS_MAX = 8
TEXT_CHARS_MAX = 200


class StepRow(Item, kw_only=True):
    action: Literal["ran", "edited"]
    text: str
    """The command, or the file."""
    pointer: str


class FixRow(Pointed, kw_only=True):
    """The pointer is that of the error."""

    dataset: ClassVar[str] = TRANSCRIPTS_DATASET

    date: str | None
    command: str
    error: str
    steps: list[StepRow]
    """What was run or edited between the last such failure and the pass."""
    more_steps: int = 0
    passed: str
    """The pointer of the run that passed."""


class Cases(Struct):
    fixes: list[FixRow] = []
    """The latest first, and those without steps last."""
    unfixed: list[str] = []
    """The pointers of the failures after which the command was not seen to pass."""


def cases_of(
    error: Signature,
    index: "MessageSearch",
    messages: Messages,
    within: Collection[Id],
    seqs: range,
    outputs_max: int = OUTPUTS_READ_MAX,
) -> Cases:
    from ...projections.fulltext.messages import Scope
    from .matching import words_of

    scope, words = Scope(seqs=seqs, kinds=["tool_result"], within=within), words_of(error.text)
    spots = index.search(words, scope, outputs_max, every=True) if words and within else {}
    cases, read_to = Cases(), dict[Id, int]()
    for spot in sorted(spots, key=lambda spot: (spot.seq, spot.index)):
        if spot.seq not in seqs:
            continue
        message = messages.at(spot)
        transcript = messages.transcripts.get(message.transcript)
        if not transcript or message.place <= read_to.get(transcript.id, -1):
            continue
        runs = _runs_from(messages, transcript, message.place)
        if error.line_in(message.text) and (first := next(runs, None)) and _met(error, first):
            failure, steps, passing = _outcome(error, first, runs)
            read_to[transcript.id] = failure.result.place
            if passing:
                cases.fixes.append(_row(error, transcript, failure, steps, passing))
            else:
                cases.unfixed.append(pointer_to(failure.result))
    cases.fixes.reverse()
    cases.fixes.sort(key=lambda row: (bool(row.steps), row.date or ""), reverse=True)
    return cases


def _runs_from(messages: Messages, transcript: Transcript, place: int) -> Iterator[ToolRun]:
    walk = messages.walk(transcript, max(0, place - MESSAGES_BEFORE_MAX))
    runs = tool_runs(islice(walk, min(place, MESSAGES_BEFORE_MAX) + MESSAGES_AFTER_MAX))
    return (run for run in runs if run.result.place >= place)


def _met(error: Signature, run: ToolRun) -> bool:
    """A command that shows a file or a log with the error in it has not met that error."""
    return bool(run.programs and run.failed and error.line_in(run.result.text))


def _outcome(
    error: Signature, failure: ToolRun, runs: Iterator[ToolRun]
) -> tuple[ToolRun, list[ToolRun], ToolRun | None]:
    """Return the last failure, the steps after it, and the run that passed, if one did."""
    steps: list[ToolRun] = []
    for run in runs:
        if run.call.place < failure.result.place:  # it was under way already
            continue
        if not failure.programs <= run.programs:
            steps += [run] * (run.may_change and not run.failed)
        elif run.passed and not error.line_in(run.result.text):
            # The remedy may be in the line itself, as a variable or a command before the other.
            telling = not steps or run.programs != failure.programs or "=" in run.command
            return failure, steps + [run] * (telling and run.command != failure.command), run
        elif run.programs == failure.programs and _met(error, run):
            failure, steps = run, []
    return failure, steps, None


def _row(
    error: Signature, transcript: Transcript, failure: ToolRun, runs: list[ToolRun], passed: ToolRun
) -> FixRow:
    steps: dict[str, StepRow] = {}
    for run in runs:
        for text in [short_path(path, transcript) for path in run.edited] or [run.command]:
            steps[text] = StepRow(
                action="edited" if run.edited else "ran",
                text=excerpt(text, TEXT_CHARS_MAX),
                pointer=pointer_to(run.call),
            )
    return FixRow(
        pointer=pointer_to(failure.result),
        date=(time := timestamp(failure.result.at)) and time[:10],
        command=excerpt(failure.command, TEXT_CHARS_MAX),
        error=excerpt(error.line_in(failure.result.text) or "", TEXT_CHARS_MAX),
        steps=[*steps.values()][:STEPS_MAX],
        more_steps=max(0, len(steps) - STEPS_MAX),
        passed=pointer_to(passed.result),
    )
