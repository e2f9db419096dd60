"""Other machines, and how they answered."""

from collections.abc import Iterator

from ...commands.graph.rows import MachineRow
from ...commands.remotes.listing import Machines
from ..verbs.rows import noted


def added(row: MachineRow, *, known: bool) -> str:
    done = "Updated" if known else "Added"
    return noted(f"{done} {row.host}: mnemolog {row.version}, {row.latency_ms:,} ms", row.problem)


def machines(result: Machines) -> Iterator[str]:
    width = max((len(row.host) for row in result.machines), default=0)
    room = max((len(row.destination or "-") for row in result.machines), default=0)
    for row in result.machines:
        latency = None if row.latency_ms is None else f"{row.latency_ms:,} ms"
        details = "  ".join(filter(None, (latency, row.version, row.problem)))
        yield f"{row.host:{width}}  {row.destination or '-':{room}}  {row.status:11}  {details}"
    if not result.machines:
        yield "No remotes; `mnemolog remote add NAME` adds one."
    if result.relay:
        yield "This machine relays."
