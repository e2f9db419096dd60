"""What the hooks say, as sections. Stored text goes in the items, and never in a heading."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

from ...commands.graph.flags import entry_flags, flagged
from ...commands.runtime.omissions import Omissions
from ...commands.runtime.workspace import USER_DATASET
from .context import Section

if TYPE_CHECKING:
    from ...commands.hints.selection import Hint
    from ...commands.hints.session_start import Upkeep
    from ...commands.sessions.position import Position
    from ...commands.sessions.procedures import TransitionRow
    from ...commands.sessions.standing import Standing
    from ...ledger.events import Section as ContextSection

_BRIEFING: "dict[ContextSection, tuple[str, int]]" = {
    "rules": ("Standing rules:", 40),
    "tool_rules": ("Rules for tools:", 20),
    "preferences": ("Preferences:", 20),
    "lessons_learned": ("Lessons from earlier sessions:", 10),
    "environment_facts": ("The environment:", 10),
    "goals": ("The latest goals of earlier sessions:", 3),
}
"""Each section's heading and share."""
WAYS_SHARE = 6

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
    """The datasets take turns in each section, so that neither crowds the other out."""
    if not datasets:
        return []
    from ...commands.sessions.standing import noun_of

    sections, unread = list[Section](), Omissions()
    for each in datasets:
        unread.add(each.omissions)
    for name, (heading, share) in _BRIEFING.items():
        tiers = zip_longest(*(_texts(each, name) for each in datasets))
        if items := [text for tier in tiers for text in tier if text]:
            sections.append(
                Section(heading, items, noun_of(name), share, None if sections else unread)
            )
    return sections


def _texts(standing: "Standing", section: "ContextSection") -> list[str]:
    lessons = standing.lessons if section == "lessons_learned" else ()
    texts = [_flagged(f"{row.title}: {row.text}", row.flags) for row in lessons]
    texts += (_flagged(r.content, entry_flags(r.confidence)) for r in standing.entries[section])
    return [_mark(standing.dataset) + text for text in texts]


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
    from ...commands.hints.selection import HINTS_MAX

    unread = Omissions()
    given = unread.take("hints", hints, HINTS_MAX)
    items = [f"{_mark(hint.dataset)}{hint.kind}: {hint.text}" for hint in given]
    heading = "Perhaps relevant to this prompt; `mnemolog recall` has more:"
    return Section(heading, items, "hints", unread=unread)


def guidance(position: "Position") -> Section:
    heading = "This session's position in a procedure, and the ways on that earlier ones recorded:"
    items = [f"now at: {position.step}", *map(_way, position.transitions)]
    return Section(heading, items, "transitions", 1 + WAYS_SHARE, position.omissions)


def _way(row: "TransitionRow") -> str:
    counts = ((name, getattr(row.outcomes, name)) for name in ("succeeded", "failed", "abandoned"))
    details = {
        "when": row.condition,
        "advice": row.advice,
        "pitfall": row.pitfall,
        "sessions": ", ".join(f"{count} {name}" for name, count in counts if count),
    }
    told = (f"{name}: {text}" for name, text in details.items() if text)
    way = flagged(f"{row.source} --{row.relation}--> {row.target}", row.flags)
    return "; ".join((way, *told))


def _flagged(text: str, flags: Sequence[str]) -> str:
    """The flags come first, since a long text may be cut."""
    return f"({'; '.join(flags)}) {text}" if flags else text


def _mark(dataset: str) -> str:
    return "(all projects) " if dataset == USER_DATASET else ""
