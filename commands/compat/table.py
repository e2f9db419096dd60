"""The verbatim writes by name, so that one that was stored can be run again."""

from ..runtime.operation import Write
from ..runtime.results import Result
from .entities import writes as entity_writes
from .memories import writes as memory_writes

VERBATIM: dict[str, type[Write[Result]]] = {
    write.tool: write for write in (*entity_writes.WRITES, *memory_writes.WRITES)
}
