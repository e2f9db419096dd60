"""The verbatim writes by name, so that one that was stored can be run again."""

from ..operation import Write
from ..results import Result
from . import notes, writes

VERBATIM: dict[str, type[Write[Result]]] = {
    write.tool: write for write in (*writes.WRITES, *notes.WRITES)
}
