"""The registry lists the projections for rebuild, repair, health, erasure and verify.

To add one, implement `runner.Projection` and a function that compares it with a replay, and
register both here. They are named by strings so that a command imports only those that it uses.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any, Literal

from msgspec import Struct

from .runner import Projection
from .store import Store

ProjectionName = Literal["graph", "sessions", "fulltext", "messages", "vectors"]

ProjectionKind = Literal["table", "index", "embedding"]
"""A write keeps each table current, and a read catches up the rest. An embedding needs a model."""


class Registration(Struct, frozen=True):
    name: ProjectionName
    kind: ProjectionKind
    lock: str
    """The name of the file in `locks/` that guards it."""
    open: Callable[[Store], Projection]
    """Its factory, which loads no model."""
    compare: Callable[..., None]
    """Takes a `Replay` and the projection, and raises `Unusable` if they differ."""
    datasets: Literal["all", "memory", "transcripts"] = "all"


def _lazy(target: str) -> Callable[..., Any]:
    module, _, name = target.partition(":")
    return lambda *arguments: getattr(import_module(f".{module}", __package__), name)(*arguments)


# The tables come first, since the others are read off them.
PROJECTIONS = (
    Registration(
        "graph",
        "table",
        lock="ledger",
        open=lambda store: store.projections[0],
        compare=_lazy("verify.tables:compare"),
    ),
    Registration(
        "sessions",
        "table",
        lock="ledger",
        open=lambda store: store.projections[1],
        compare=_lazy("verify.tables:compare"),
    ),
    Registration(
        "fulltext",
        "index",
        lock="fulltext",
        open=_lazy("fulltext.projector:FullText"),
        compare=_lazy("verify.text:compare"),
        datasets="memory",
    ),
    Registration(
        "messages",
        "index",
        lock="messages",
        open=_lazy("fulltext.messages:Messages"),
        compare=_lazy("verify.text:compare"),
        datasets="transcripts",
    ),
    Registration(
        "vectors",
        "embedding",
        lock="vectors",
        open=_lazy("vectors.projector:VectorRows"),
        compare=_lazy("verify.vectors:compare"),
    ),
)
