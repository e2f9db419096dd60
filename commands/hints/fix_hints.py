"""This module offers, after a failed command, what mended the same error in a past conversation."""

from collections.abc import Sequence

from ..runtime.call import Call
from ..runtime.results import excerpt
from ..runtime.workspace import TRANSCRIPTS_DATASET
from .cue_matches import Strength
from .hint import Hint
from .tool_call import ToolCall
from .tool_hints import failure_in

OUTPUTS_READ_MAX = 30
STEPS_SHOWN_MAX = 3
STEP_CHARS_MAX = 100


def fix_hints(call: Call, tool: ToolCall, conversation: str | None) -> list[Hint]:
    """The archive and its index are read as they lie on disk."""
    dataset = call.dataset(TRANSCRIPTS_DATASET)
    if not (failure_in(tool) and dataset.store.exists()):
        return []
    if not (index := dataset.indexes.ready_messages()):
        return []
    from ...projections.fulltext.messages import Scope
    from ..transcripts.error_lines import signature_of
    from ..transcripts.matching import words_of

    error, seqs = signature_of(tool.output), range(index.checkpoint.seq + 1)
    words = words_of(error.text)
    # Most errors are new, and then there is no need to work out the project.
    if not (words and index.count(words, Scope(seqs=seqs, kinds=["tool_result"]), every=True)):
        return []
    from ..transcripts.fixes import cases_of
    from ..transcripts.messages import Messages
    from ..transcripts.project_archive import project_conversations, with_subagents

    with call.reading(TRANSCRIPTS_DATASET) as reading:
        own = with_subagents(reading, [conversation] if conversation else [])
        within, seqs = project_conversations(call, reading) - own, seqs[: reading.seq + 1]
        fixes = cases_of(error, index, Messages(reading), within, seqs, OUTPUTS_READ_MAX).fixes
    return [
        Hint(
            "fix",
            TRANSCRIPTS_DATASET,
            row.pointer,
            _told(row.command, [f"{s.action} {s.text}" for s in row.steps], row.more_steps),
            why="the same error was met there",
            rank=Strength.STATED + 0.5,
        )
        for row in fixes[:1]
        if row.steps
    ]


def _told(command: str, steps: Sequence[str], more: int) -> str:
    shown = [excerpt(step, STEP_CHARS_MAX) for step in steps[:STEPS_SHOWN_MAX]]
    if more := more + len(steps) - len(shown):
        shown.append(f"and {more} more")
    return (
        f"an earlier conversation met this error, and `{excerpt(command, STEP_CHARS_MAX)}` passed "
        f"after it {'; '.join(shown)}"
    )
