"""The operations, and Mnemolog's public Python surface: exactly the names in `__all__`."""

from importlib import import_module
from typing import TYPE_CHECKING

from ..ledger.errors import MnemologError

if TYPE_CHECKING:
    from .api import Memory
    from .graph.remember import EntityInput, LinkInput, RelationInput
    from .sessions.lessons import LessonInput
else:

    def __getattr__(name: str) -> object:
        """`Memory` imports every operation, which a verb that needs one should not pay for."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        homes = {"Memory": ".api", "LessonInput": ".sessions.lessons"}
        return getattr(import_module(homes.get(name, ".graph.remember"), __name__), name)


__all__ = ["EntityInput", "LessonInput", "LinkInput", "Memory", "MnemologError", "RelationInput"]
