"""The operations, and Mnemolog's public Python surface: exactly the names in `__all__`."""

from ..ledger.errors import MnemologError
from .memory import Memory
from .remember import EntityInput, RelationInput

__all__ = ["EntityInput", "Memory", "MnemologError", "RelationInput"]
