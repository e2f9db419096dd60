"""One line for each kind of row."""

import re
from datetime import datetime

from ...commands.graph.auto_supersession import Supersession
from ...commands.graph.flags import LOW_CONFIDENCE, entry_flags
from ...commands.graph.rows import ChunkRow, EntityRow, FactRow, TurnRow
from ...commands.graph.step_outcomes import Outcomes
from ...commands.sessions.rows import EntryRow, LessonRow
from ...commands.upkeep.summaries import BucketRow
from ...ledger.clock import local_datetime, micros_of


def count(number: int, singular: str, plural: str | None = None) -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def one_line(text: str) -> str:
    return " ".join(text.split())


def when(iso: str) -> str:
    """To the second, with a space for the T, and with its zone."""
    minutes = re.sub(r"(?<=T\d\d)(?!:)", ":00", iso)  # a bare hour does not read as a time
    return re.sub(r"\.\d+", "", minutes).replace("T", " ").replace("Z", " UTC")


def day(iso: str) -> str:
    """The user's own day on which a time falls, so that it can be typed back in."""
    if "T" not in iso:
        return iso
    return local_datetime(micros_of(datetime.fromisoformat(iso))).date().isoformat()


def noted(line: str, *notes: str | None) -> str:
    given = "; ".join(note for note in notes if note)
    return f"{line}  ({given})" if given else line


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
        *(flag for flag in row.flags if flag not in ("contested", LOW_CONFIDENCE)),  # said above
    )
    return f"{line}{tally(row.outcomes)}  [{row.id}]"


def _confidence(row: FactRow) -> str | None:
    if row.confidence is None or row.decayed_confidence is None:
        return None
    stated, left = f"{row.confidence:.2f}", f"{row.decayed_confidence:.2f}"
    return f"confidence {left}" + ("" if left == stated else f", was {stated}")


def tally(outcomes: Outcomes | None) -> str:
    """Nothing for a transition that no finished session has taken."""
    if outcomes is None or not (outcomes.succeeded or outcomes.failed or outcomes.abandoned):
        return ""
    ok, failed, abandoned = outcomes.succeeded, outcomes.failed, outcomes.abandoned
    return f"  [{ok:,} ok / {failed:,} failed / {abandoned:,} abandoned]"


def chunk_line(row: ChunkRow) -> str:
    line = noted(one_line(row.text), "stale" if row.stale else None, row.source)
    return f"{line}  [{row.key or row.note_id}]"


def turn_line(row: TurnRow) -> str:
    return noted(
        f"{row.speaker or row.role}: {one_line(row.text)}", row.session_id, day(row.occurred_at)
    )


def entry_line(row: EntryRow) -> str:
    line = noted(f"{row.section}: {one_line(row.content)}", *entry_flags(row.confidence))
    return f"{line}  [{row.id}]"


def lesson_line(row: LessonRow) -> str:
    return noted(f"{row.title}: {one_line(row.text)}", row.evidence, *row.flags)


def bucket_line(row: BucketRow) -> str:
    return noted(f"{row.label}: {one_line(row.summary or '')}", "stale" if row.stale else None)


def supersession_lines(found: list[Supersession]) -> list[str]:
    return [f"superseded  {one_line(each.fact)}  [{each.relation_id}]" for each in found]
