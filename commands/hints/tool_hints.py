"""Chooses the hints for a tool call: what is known of its files, its command and its error."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from msgspec import structs

from ...ledger.events import Id
from ...projections.cues import command_words
from ..runtime.call import Call
from ..transcripts.error_lines import ALARM, FAILURE, within_bounds
from .cue_matches import CueMatch, Strength, cue_matches
from .hint import Hint
from .tool_call import ToolCall
from .triggers import CommandTrigger, ErrorTrigger, FileTrigger, Trigger

FILES_MAX = 12
OUTPUT_CHARS_MAX = 12_000
ERROR_CHARS_MAX = 1_000
ERROR_MARGIN = 3.0
"""Nobody chose the words of an error, so they must match better than a prompt's."""
BY_WORDS_MAX = 2
MATCHES_MAX = 24
"""Of one trigger. After an edit, the evidence of all its matches is checked."""

_SHOWING = ("cat", "head", "tail", "sed", "nl", "less", "bat")
_SCRIPT = r"(?:^|[;&|] *|\b(?:(?:ba|z)?sh|python3?|node) +)([\w.-]*+[/.][\w./-]*+)"


def tool_hints(call: Call, tool: ToolCall, dataset: str, topical: Sequence[Id]) -> list[Hint]:
    """`topical` has the memories that came nearest to the conversation's latest prompts."""
    hints = list[Hint]()
    for path in (*tool.edited, *tool.read)[:1]:
        call.project_files = call.project_files.worktree_of(path)
    call.follow_checkout(call.dataset(dataset))
    if not (call.dataset(dataset).store.exists() and (triggers := [*_triggers(call, tool)])):
        return hints
    with call.reading(dataset) as view:
        for trigger in triggers:
            edited = isinstance(trigger, FileTrigger) and trigger.edited
            matches = sorted(cue_matches(view, trigger), key=lambda m: -_worth(m, topical))
            for match in matches if edited else matches[:MATCHES_MAX]:
                if (worth := _worth(match, topical)) > Strength.FAINT:
                    hint = match.candidate.hint(view, match.passage(), match.why, _name(match))
                    hints.append(structs.replace(hint, rank=worth))
    return hints


def _worth(match: CueMatch, topical: Sequence[Id]) -> float:
    id = match.candidate.id
    near = 2 * (1 - topical.index(id) / len(topical)) + 0.5 if id in topical else 0.0
    return match.strength + near + (not isinstance(match.trigger, FileTrigger))


def _name(match: CueMatch) -> str:
    """An error has no name, as no two are quite the same."""
    if isinstance(trigger := match.trigger, FileTrigger):
        return f"{'edited' if trigger.edited else 'read'} {trigger.text}"
    if isinstance(trigger, CommandTrigger):  # any word of it may be a secret, so none is logged
        return f"ran {command_words(match.cue)[0]}"
    return ""


def _triggers(call: Call, tool: ToolCall) -> Iterator[Trigger]:
    if error := error_in(tool):
        yield ErrorTrigger(error)
    if tool.command:
        yield (command := CommandTrigger(tool.command))
        yield from islice(_files_in(call, command, tool.folder), FILES_MAX)
    if not tool.failed:
        for path in tool.read[:FILES_MAX]:
            yield FileTrigger(call.project_files.relative(path), lines=tool.lines)
        for path in tool.edited[:FILES_MAX]:
            yield FileTrigger(call.project_files.relative(path), edited=True)


def _files_in(call: Call, command: CommandTrigger, folder: str) -> Iterator[FileTrigger]:
    """Some agents read and edit through the shell. To search or test a file is not to open it."""
    named = list[FileTrigger]()
    for program, *words in command.commands:
        # The host may already give the folder in which the command ended.
        if program == "cd" and call.project_files.has_folder(into := _within(folder, *words[:1])):
            folder = into
        in_place = program in ("sed", "perl") and any(re.match(r"-\w*i", word) for word in words)
        span = next(filter(None, (re.fullmatch(r"(\d{1,9}),(\d{1,9})p", w) for w in words)), None)
        lines = span and range(int(span[1]), int(span[2]) + 1)
        for before, word in pairwise(["", *words]):
            edited = in_place or before in (">", ">>") or word.startswith(">") or program == "tee"
            if (edited or program in _SHOWING) and not word.startswith("-"):
                named.append(
                    FileTrigger(_within(folder, word.lstrip(">")), edited=edited, lines=lines)
                )
    scripts = [FileTrigger(_within(folder, each)) for each in re.findall(_SCRIPT, command.text)]
    for each in (scripts + named)[: 4 * FILES_MAX]:
        path = call.project_files.relative(each.text)
        if not path.startswith("/") and call.project_files.has_file(path):
            yield FileTrigger(path, edited=each.edited, lines=each.lines)


def _within(folder: str, path: str = "~") -> str:
    return os.path.join(folder, os.path.expanduser(path))  # noqa: PTH111, PTH118


def _alarms(text: str) -> list[str]:
    return [line for line in text.splitlines() if re.search(ALARM, line)]


def error_in(tool: ToolCall) -> str:
    """The lines of the output that may tell of an error, since a pipe hides a command's failure."""
    if not tool.failed and (not tool.command or CommandTrigger(tool.command).only_reads):
        return ""
    text = within_bounds(tool.output, OUTPUT_CHARS_MAX)
    return text if tool.failed else "\n".join(_alarms(text))


def failure_in(tool: ToolCall) -> str:
    """Return the error of a command that has failed, by its host's word or by its output."""
    error = error_in(tool) if tool.command else ""
    return error.strip() if tool.failed or re.search(FAILURE, error) else ""


def hints_by_words(call: Call, tool: ToolCall, dataset: str) -> list[Hint]:
    """For a failed command, the memories that share enough words with its error."""
    if not (error := failure_in(tool)):
        return []
    from .prompt_hints import prompt_hints  # which opens the text index

    gist = "\n".join(_alarms(error) or error.splitlines()[-3:])[-ERROR_CHARS_MAX:]
    found = prompt_hints(call, gist, [dataset], by_meaning=False, margin=ERROR_MARGIN)
    return [
        structs.replace(hint, rank=Strength.EVIDENCE + 1.0) for hint in found.hints[:BY_WORDS_MAX]
    ]
