"""Warns of a stated fact that does not stand as its author would expect."""

from ...ledger.events import FactAsserted
from ...projections.graph.rows import Edge
from ..runtime.draft import Draft
from .rows import fact_text


def warn_if_superseded(draft: Draft, edge: Edge, *, new: bool) -> None:
    if new and not edge.fact.valid_from:  # as most are, and its rivals need not be read
        return
    standing = draft.graph.standing(edge, draft.valid)
    if standing.status != "superseded":
        return
    if not new:
        draft.warn(f"{fact_text(edge)} stays superseded; if it holds again, give its new start")
        return
    rival = draft.graph.edge(standing.span.successor or "")
    if rival and not rival.fact.valid_from:
        draft.warn(
            f"{fact_text(rival)} still holds: with no date, it counts from when it was learned; "
            f"if it is the older, supersede {rival.fact.id} with {edge.fact.id}"
        )


def warn_of_ends(draft: Draft, statement: FactAsserted, edge: Edge) -> None:
    """For a statement that reinforced `edge`."""
    if statement.valid_to is None and draft.graph.standing(edge, draft.valid).status == "expired":
        draft.warn(f"{fact_text(edge)} stays ended; give a later valid_to, or a new start")
