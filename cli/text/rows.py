"""One line for each kind of row."""

from ...commands.rows import ChunkRow, EntityRow, FactRow, TurnRow
from ...commands.successions import Supersession


def count(number: int, singular: str, plural: str | None = None) -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def one_line(text: str) -> str:
    return " ".join(text.split())


def when(iso: str) -> str:
    """To the second, and with a space for the T."""
    return iso.partition(".")[0].removesuffix("Z").replace("T", " ")


def noted(line: str, *notes: str | None) -> str:
    given = "; ".join(note for note in notes if note)
    return f"{line}  ({given})" if given else line


def entity_line(row: EntityRow) -> str:
    line = f"{row.name}:{row.type}" + (f"  {one_line(row.description)}" if row.description else "")
    return noted(line, f"also {', '.join(row.aliases)}" if row.aliases else None)


def fact_line(row: FactRow) -> str:
    dates = (("from", row.valid_from), ("until", row.held_until))
    line = noted(
        one_line(row.fact),
        " ".join(f"{word} {when(date)}" for word, date in dates if date),
        None if row.status == "current" else row.status,
        "contested" if row.contested else None,
        row.evidence,
    )
    return f"{line}  [{row.id}]"


def chunk_line(row: ChunkRow) -> str:
    line = noted(one_line(row.text), "stale" if row.stale else None, row.source)
    return f"{line}  [{row.key or row.note_id}]"


def turn_line(row: TurnRow) -> str:
    return noted(
        f"{row.speaker or row.role}: {one_line(row.text)}", row.session_id, row.occurred_at[:10]
    )


def supersession_lines(found: list[Supersession]) -> list[str]:
    return [f"superseded  {one_line(each.fact)}  [{each.relation_id}]" for each in found]
