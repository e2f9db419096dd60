"""What the hooks say, as sections. Stored text goes in the items, and never in a heading."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...commands.workspace import USER_DATASET
from .framing import Section

if TYPE_CHECKING:
    from ...commands.briefing import Standing, Upkeep
    from ...commands.hints import Hint
    from ...commands.procedures import TransitionRow
    from ...commands.sessions.position import Position

_HEADINGS = {
    "rules": "Standing rules:",
    "tool_rules": "Rules for tools:",
    "preferences": "Preferences:",
    "lessons": "Lessons from earlier sessions:",
    "environment_facts": "The environment:",
    "goals": "The latest goals of earlier sessions:",
}

BRIEFING_DEFERRED = Section(
    "Memory is being brought up to date, so standing rules may be missing here. They follow with "
    "a later prompt; `mnemolog session start` waits for them."
)
HINTS_DEFERRED = Section(
    "Memory is being brought up to date, so hints may be missing this time. `mnemolog recall` "
    "waits for it. If this goes on, `mnemolog doctor` says why."
)
OFFLINE = Section("The shared memory could not be reached, so this machine's copy may be behind.")


def naming(conversation: str) -> Section:
    return Section(f"Use this conversation's id as the Mnemolog session id: {conversation}")


def briefing(datasets: Sequence["Standing"]) -> list[Section]:
    items: dict[str, list[str]] = {name: [] for name in _HEADINGS}
    for each in datasets:
        mark = _mark(each.dataset)
        items["lessons"] += (f"{mark}{row.title}: {row.text}" for row in each.lessons)
        for section, texts in each.entries.items():
            name = "lessons" if section == "lessons_learned" else section
            items[name] += (f"{mark}{text}" for text in texts)
    return [Section(_HEADINGS[name], texts) for name, texts in items.items() if texts]


def reminder(due: "Upkeep") -> Section:
    counts = {
        "open contradictions": due.contradictions,
        "sessions to distill": due.sessions,
        "conversations to distill": due.transcripts,
    }
    listed = ", ".join(f"{name}: {count}" for name, count in counts.items() if count)
    return Section(
        f"Upkeep is due ({listed}). It can wait until the user's task is done; "
        "`mnemolog maintain` lists it, for you or the memory-keeper."
    )


def hinted(hints: Sequence["Hint"]) -> Section:
    items = [f"{_mark(hint.dataset)}{hint.kind}: {hint.text}" for hint in hints]
    return Section("Perhaps relevant to this prompt; `mnemolog recall` has more:", items)


def guidance(position: "Position") -> Section:
    heading = "This session's position in a procedure, and the ways on that earlier ones recorded:"
    return Section(heading, [f"now at: {position.step}", *map(_way, position.transitions)])


def _way(row: "TransitionRow") -> str:
    counts = ((name, getattr(row.outcomes, name)) for name in ("succeeded", "failed", "abandoned"))
    details = {
        "when": row.condition,
        "advice": row.advice,
        "pitfall": row.pitfall,
        "sessions": ", ".join(f"{count} {name}" for name, count in counts if count),
    }
    told = (f"{name}: {text}" for name, text in details.items() if text)
    return "; ".join((f"{row.source} --{row.relation}--> {row.target}", *told))


def _mark(dataset: str) -> str:
    return "(all projects) " if dataset == USER_DATASET else ""
