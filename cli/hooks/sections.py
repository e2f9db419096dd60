"""What the hooks say, as sections. Stored text goes in the items, and never in a heading."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

from ...commands.graph.flags import flagged
from ...commands.hints.hint import POSITION, Hint, HintKind, version_of
from ...commands.hints.hint_log import HINTS_MAX
from ...commands.runtime.omissions import Omissions
from ...commands.runtime.workspace import USER_DATASET
from .context import Section

if TYPE_CHECKING:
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

News = Callable[[Iterable[Hint]], list[Hint]]
"""Keeps the hints that the conversation does not have yet."""

BRIEFING_DEFERRED = Section(
    "Memory is being brought up to date, so standing rules may be missing here. They follow with "
    "a later prompt; `mnemolog session start` waits for them."
)
HINTS_DEFERRED = Section(
    "Memory is being brought up to date, so hints may be missing this time. `mnemolog recall` "
    "waits for it. If this goes on, `mnemolog doctor` says why."
)
STORE_IT = Section(
    "The user seems to want something remembered. If it should outlast this task, store it now "
    "with Mnemolog."
)
EMPTY = Section(
    "Nothing is remembered about this project yet. `mnemolog learn` makes its documents and "
    "commits searchable through `mnemolog recall`, in a few seconds."
)
OFFLINE = Section("The shared memory could not be reached, so this machine's copy may be behind.")


def other_clones(notices: Sequence[str]) -> Section:
    return Section("This clone has no memory yet. Tell the user:", [*notices], "clones")


def naming(conversation: str) -> Section:
    return Section(f"Use this conversation's id as the Mnemolog session id: {conversation}")


def briefing(datasets: Sequence["Standing"], news: News) -> list[Section]:
    """The datasets take turns in each section, so that neither crowds the other out."""
    if not datasets:
        return []
    from ...commands.sessions.standing import noun_of

    sections, unread = list[Section](), Omissions()
    for each in datasets:
        unread.add(each.omissions)
    for name, (heading, share) in _BRIEFING.items():
        tiers = zip_longest(*(news(_standing(each, name)) for each in datasets))
        if hints := [hint for tier in tiers for hint in tier if hint]:
            items = [_mark(hint.dataset) + _flagged(hint.text, hint.flags) for hint in hints]
            left_out = None if sections else unread
            sections.append(Section(heading, items, noun_of(name), share, left_out, hints))
    return sections


def _standing(standing: "Standing", section: "ContextSection") -> Iterator[Hint]:
    def hint(kind: HintKind, id: object, title: str, text: str, flags: list[str]) -> Hint:
        line, version = f"{title}: {text}" if title else text, version_of(title, text, flags)
        return Hint(
            kind, standing.dataset, str(id), line, (*flags,), why="it stands", version=version
        )

    for lesson in standing.lessons if section == "lessons_learned" else ():
        yield hint("lesson", lesson.id, lesson.title, lesson.text, lesson.flags)
    for entry in standing.entries[section]:
        yield hint("rule", entry.id, "", entry.content, entry.flags)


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


def hinted(hints: Sequence[Hint], occasion: str) -> list[Section]:
    unread = Omissions()
    given = unread.take("hints", hints, HINTS_MAX)
    heading = f"Perhaps relevant to this {occasion}; `mnemolog recall` has more:"
    return (
        [Section(heading, [*map(_hint_line, given)], "hints", None, unread, given)] if given else []
    )


def outdated(hints: Sequence[Hint]) -> list[Section]:
    heading = (
        "The evidence of these no longer matches the edited file. If one still holds, confirm it "
        "with `mnemolog remember --id ID -e PATH:LINE`; if not, correct or forget it:"
    )
    unread = Omissions()
    given = unread.take("memories whose evidence has changed", hints, HINTS_MAX)
    return (
        [Section(heading, [*map(_hint_line, given)], "hints", None, unread, given)] if given else []
    )


def _hint_line(hint: Hint) -> str:
    kind = "from the repository," if hint.kind == "passage" else hint.kind
    return f"{_mark(hint.dataset)}{kind} {hint.id}: {_flagged(hint.text, hint.flags)}"


def guidance(position: "Position", dataset: str, news: News) -> list[Section]:
    heading = "This session's position in a procedure, and the ways on that earlier ones recorded:"
    items = [f"now at: {position.step}", *map(_way, position.transitions)]
    version, why = version_of("", "\n".join(items), ()), "the session is at a step"
    hints = news([Hint("step", dataset, POSITION, "", why=why, version=version)])
    return (
        [Section(heading, items, "transitions", 1 + WAYS_SHARE, position.omissions, hints)]
        if hints
        else []
    )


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
