"""These are the messages between machines, which every release must be able to read.

docs/reference/protocols.md describes them.
"""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Raw, Struct

from ..graph.rows import MachineRow
from ..project.lineage import Lineage
from ..times.zones import Zone
from ..transcripts.rows import LOCAL
from .settings import SECONDS_MAX, MachineId, RemoteName

PROTOCOL = 1
HOPS_MAX = 3
REPORTS_MAX = 1_000
REPLY_BYTES_MAX = 32 << 20
PROBLEM_CHARS_MAX = 500

MARK = b"mnemolog-reply "
"""Starts the reply's line, which tells it from whatever a login script prints."""

ALL = "all"
PING = "ping"
PROJECT = "project"
"""The argument that keeps a read of transcripts to the asker's project."""
OK, DUPLICATE = "ok", "duplicate"

Word = Annotated[str, Meta(pattern=r"^[\w.+!-]{1,64}\Z")]
Milliseconds = Annotated[int, Meta(ge=0, le=10**9)]


class Versioned(Struct):
    protocol: int


class SoughtDataset(Struct, frozen=True, omit_defaults=True):
    """This names a dataset in every way that another machine might know it."""

    name: str
    ledger: str | None = None
    """The hash of its first event, which every replica has."""
    project: Lineage | None = None
    first_commit: str | None = None
    """All that a request of the first release says of the project."""


class RemoteRequest(Versioned, kw_only=True):
    tool: str
    arguments: dict[str, Any] = {}
    datasets: list[SoughtDataset] = []
    hosts: list[str] = msgspec.field(default_factory=lambda: [LOCAL])
    """Who is to answer, as the receiver sees it: `local`, `all`, `@ID`, or `NAME/` before one."""
    seen: list[MachineId] = []
    """Machines that somebody else is asking."""
    hops: Annotated[int, Meta(ge=0)] = 0
    """How much further it may travel."""
    seconds: Annotated[float, Meta(ge=0, le=SECONDS_MAX)] = 0
    zone: Zone | None = None
    """The asker's, in which its times are read."""
    agents: list[str] | None = None
    """Those whose conversations the asker wants, and can read."""


class MachineReport(Struct, kw_only=True, omit_defaults=True):
    """A report says what became of a request at one machine."""

    route: Annotated[list[RemoteName], Meta(max_length=HOPS_MAX + 1)] = []
    status: Word
    machine: MachineId | None = None
    version: Word | None = None
    latency_ms: Milliseconds | None = None
    problem: Annotated[str, Meta(max_length=PROBLEM_CHARS_MAX)] | None = None
    code: Word | None = None
    """Of the operation's refusal."""
    result: Raw = Raw(b"null")

    @property
    def host(self) -> str:
        return "/".join(self.route) or LOCAL

    def row(self) -> MachineRow:
        return MachineRow(
            host=self.host,
            route=self.route,
            status=self.status,
            latency_ms=self.latency_ms,
            version=self.version,
            problem=self.problem,
        )


class RemoteReply(Versioned, kw_only=True):
    reports: Annotated[list[MachineReport], Meta(max_length=REPORTS_MAX)]
    spent_ms: Milliseconds = 0


def failure(status: str, problem: str, code: str | None = None) -> MachineReport:
    """The cause may be another machine's words, so it is kept short and on one line."""
    printable = "".join(c if c.isprintable() else " " for c in problem[: 4 * PROBLEM_CHARS_MAX])
    return MachineReport(
        status=status, problem=" ".join(printable.split())[:PROBLEM_CHARS_MAX], code=code
    )


def marked_line(output: bytes) -> bytes | None:
    _, mark, rest = (b"\n" + output).rpartition(b"\n" + MARK)
    return rest.partition(b"\n")[0] if mark else None
