"""A call reads the project's dataset through the published files that its checkout holds."""

from collections.abc import Sequence

from msgspec import Struct

from ...ledger.events import Id, Micros
from ...projections.graph import rows
from ...projections.graph.rows import CheckoutState
from ...projections.state import State
from ...projections.tables.holdings import WHOLE_LEDGER, Holdings

FOLDER = ".mnemolog"
FOLLOWING = "follows-checkouts"
"""This file marks a dataset that has read the folder, so that a checkout without it counts too."""


class FollowedCheckout(Struct, frozen=True):
    versions: str = ""
    """The ids of the versions that it holds stand here with spaces between them."""
    paths: str = ""
    """Their paths stand here, one to a line. The ledger's copies may have been erased."""
    holdings: Holdings = WHOLE_LEDGER
    journal: Sequence[tuple[Micros, Id]] = ()
    """It says when the checkout came to each state. The ledger has only the first time."""
    problems: Sequence[str] = ()


def narrow(state: State, checkout: FollowedCheckout | None, past: Micros | None = None) -> State:
    """Narrows a state to the checkout as it is, or as it was at a time in the `past`.

    With no checkout, as when another project names the dataset, the last recorded one counts.
    """
    graph = state.graph
    if not (epoch := graph.epoch()):
        return state
    if checkout and past is None and checkout.holdings.epoch == epoch:
        return state.narrow(checkout.holdings)
    from ...projections.checkouts import holdings_of, versions_in

    if checkout and past is None:
        return state.narrow(holdings_of(state, {*checkout.versions.split()}))
    journal = reversed(checkout.journal) if checkout and past else ()
    visited = (graph.row(id, CheckoutState) for at, id in journal if at <= (past or 0))
    then = next(filter(None, visited), None) or graph.first(CheckoutState, rows.ALL_CHECKOUTS)
    return state.narrow(holdings_of(state, versions_in(graph, then and then.id)))
