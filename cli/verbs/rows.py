"""These functions give the line of each kind of row that several topics show."""

from typing import TYPE_CHECKING

from ...commands.graph.flags import LOW_CONFIDENCE
from ...commands.graph.rows import EntityRow, FactRow
from ...commands.graph.step_outcomes import Outcomes
from ...commands.graph.terms import Supersession
from ..text import noted, one_line, when

if TYPE_CHECKING:  # `remember` has no use for the sessions
    from ...commands.history.commit_summary import CommitSummary
    from ...commands.history.event_text import EventRow
    from ...commands.sessions.rows import EntryRow, LessonRow


def commit_heading(event: "EventRow | CommitSummary") -> str:
    author = event.author
    checkout = (
        author.branch and f"on {author.branch}",
        author.git_head and f"at {author.git_head[:7]}",
    )
    return noted(
        f"{when(event.at)}  {event.actor} via {event.channel}",
        None if author.by == "unknown" else " ".join(filter(None, (author.by, author.host))),
        author.conversation and f"conversation {author.conversation}",
        " ".join(filter(None, checkout)),
    )


def entity_line(row: EntityRow) -> str:
    name = f"{row.name}:{row.type}" if row.type else row.name  # a peer's dangling end has none
    line = name + (f"  {one_line(row.description)}" if row.description else "")
    return noted(line, f"also {', '.join(row.aliases)}" if row.aliases else None)


def fact_line(row: FactRow) -> str:
    dates = (("from", row.valid_from), ("until", row.held_until))
    line = noted(
        one_line("; also: ".join((row.fact, *reversed(row.earlier_descriptions)))),
        " ".join(f"{word} {when(date)}" for word, date in dates if date),
        None if row.status == "current" else row.status,
        "contested" if row.contested else None,
        _confidence(row),
        row.evidence,
        *row.cues,
        *(flag for flag in row.flags if flag not in ("contested", LOW_CONFIDENCE)),  # said above
    )
    return f"{line}{tally(row.outcomes)}  [{row.id}]"


def _confidence(row: FactRow) -> str | None:
    if row.confidence is None or row.decayed_confidence is None:
        return None
    stated, left = f"{row.confidence:.2f}", f"{row.decayed_confidence:.2f}"
    return f"confidence {left}" + ("" if left == stated else f", was {stated}")


def tally(outcomes: Outcomes | None) -> str:
    """Counts how a transition has turned out, if any finished session has taken it."""
    if outcomes is None or not (outcomes.succeeded or outcomes.failed or outcomes.abandoned):
        return ""
    ok, failed, abandoned = outcomes.succeeded, outcomes.failed, outcomes.abandoned
    return f"  [{ok:,} ok / {failed:,} failed / {abandoned:,} abandoned]"


def entry_line(row: "EntryRow") -> str:
    line = noted(f"{row.section}: {one_line(row.content)}", *row.flags)
    return f"{line}  [{row.id}]"


def lesson_line(row: "LessonRow") -> str:
    return noted(f"{row.title}: {one_line(row.text)}", row.evidence, *row.flags)


def supersession_lines(found: list[Supersession]) -> list[str]:
    return [f"superseded  {one_line(each.fact)}  [{each.relation_id}]" for each in found]
