"""An id may be given by its start, as in git, if only one memory starts that way."""

import re

from ...ledger.errors import InvalidInput, quoted
from ...projections.graph.reads import Graph
from ...projections.graph.rows import Entity, Fact, Lesson, Note, Observation
from ...projections.sessions import ContextEntry
from ...projections.state import State
from ...projections.tables.row import Row

PREFIX_CHARS_MIN = 4
_LISTED_MAX = 5

Identified = Fact | Note | Observation | Lesson | Entity | ContextEntry


def whole_id(graph: Graph, given: str) -> str:
    """Returns `given` as it is if it is a note's key, or the start of no id."""
    bare = given.strip().removeprefix("[").removesuffix("]")
    if not re.fullmatch(rf"(?i)[0-9a-f]{{{PREFIX_CHARS_MIN},16}}", bare) or graph.note_keyed(given):
        return given
    if len(prefix := bare.lower()) == 16:
        return prefix
    rows = (
        graph.row(id, Row) for id in dict.fromkeys(map(graph.stand_in, graph.ids_starting(prefix)))
    )
    found = [row for row in rows if isinstance(row, Identified)]
    found = [row for row in found if not row.forgotten] or found
    if len(found) > 1:
        ids = ", ".join(row.id for row in found[:_LISTED_MAX])
        raise InvalidInput(
            f"{len(found):,} ids start with {quoted(given)}; give more of one: {ids}"
        )
    return found[0].id if found else given


def identified(state: State, given: str) -> Identified | None:
    """Finds what an id, a note's key or a rule's number stands for, even if it is forgotten."""
    graph, id = state.graph, whole_id(state.graph, given)
    row = graph.note_keyed(given) or graph.row(graph.stand_in(id.partition(".")[0]), Row)
    number = re.fullmatch(r"\[?([0-9]{1,15})\]?", given.strip())
    if entry := number and state.sessions.entry_numbered(int(number[1])):
        if isinstance(row, Identified):
            raise InvalidInput(
                f"{quoted(given)} is a rule's number, and also stands for {row.id}; give that id "
                f"whole, or the rule's number as {entry.seq:015}"
            )
        return entry
    return row if isinstance(row, Identified) else None
