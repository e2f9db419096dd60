"""The operations, and Mnemolog's public Python surface: exactly the names in `__all__`."""

from ..ledger.errors import MnemologError
from .memory import Memory
from .remember import EntityInput, LinkInput, RelationInput
from .sessions.lessons import LessonInput

__all__ = ["EntityInput", "LessonInput", "LinkInput", "Memory", "MnemologError", "RelationInput"]
