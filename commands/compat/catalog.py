"""This module lists the operations whose calls may be stored, in an outbox or a continuation."""

from ..runtime.operation import Operation
from ..runtime.results import Result
from .entities.writes import WRITES as ENTITY_WRITES
from .memories.reads import WIDE_READS
from .memories.writes import WRITES as MEMORY_WRITES

PROFILE_OPERATIONS: dict[str, type[Operation[Result]]] = {
    each.tool: each for each in (*ENTITY_WRITES, *MEMORY_WRITES, *WIDE_READS)
}
