"""`list_remotes` says which machines answer, by which route and how fast."""

from msgspec import structs

from ..graph.rows import MachineRow
from ..runtime.call import Call
from ..runtime.operation import Read
from ..runtime.results import Result


class RemoteRow(MachineRow, kw_only=True):
    destination: str | None
    """What ssh is given; `None` beyond a relay, which keeps its own."""


class RemoteList(Result, kw_only=True):
    machines: list[RemoteRow]
    relay: bool
    """Whether this machine asks its remotes for others."""


class ListRemotes(Read[RemoteList], frozen=True, kw_only=True):
    """Ask every other machine, through relays too, for its version, and time the answer."""

    tool = "list_remotes"
    over_mcp = False

    def run(self, call: Call) -> RemoteList:
        from .fan_out import Network
        from .protocol import ALL, PING

        network = Network(call.workspace)
        _, reports = network.gather(network.request(PING, {}, [ALL]), lambda: None)
        destinations = {each.name: each.destination for each in network.settings.remotes}
        rows = [
            RemoteRow(**structs.asdict(report.row()), destination=destinations.get(report.host))
            for report in reports
        ]
        return RemoteList(seq=0, machines=rows, relay=network.settings.relay)
