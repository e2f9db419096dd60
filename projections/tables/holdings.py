"""The ledger has every version of every published file. Holdings narrow a view to one checkout."""

from msgspec import Struct

from ...ledger.events import Id, Moment

Epoch = tuple[int, ...]
"""An epoch changes with each event about published files. It is empty if there has been none."""


class Restatement(Struct, frozen=True, array_like=True):
    """The files give a field of an entity another value. A later change by the user wins."""

    field: str
    old: str
    new: str


class Holdings(Struct, frozen=True):
    """Holdings say how a checkout differs from its ledger. `checkouts.py` works them out."""

    epoch: Epoch = ()
    hidden: frozenset[Id] = frozenset()
    """These are the versions that it does not hold, and the originals that files stand in for."""
    stand_ins: dict[Id, Id] = {}
    """A hidden memory leads to the version that is shown in its place."""
    withdrawn: frozenset[Id] = frozenset()
    """These were never committed, and are private again since their files have gone."""
    restated: dict[Id, list[Restatement]] = {}
    replaced: dict[Id, tuple[Id, Moment]] = {}
    """Each of these facts has a successor whose file says that it replaces it."""
    disputed: dict[Id, Id] = {}
    """Facts with the same value here claim one place, and no date says which has it."""
    disputes: list[tuple[Id, Id]] = []


WHOLE_LEDGER = Holdings()
