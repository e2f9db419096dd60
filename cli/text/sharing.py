"""A shared dataset's exchanges with its stream."""

from collections.abc import Iterator
from shlex import quote

from ...commands.runtime.results import DatasetResult
from ...commands.sharing.operations import Exchanged
from ..verbs.rows import count


def shared(result: Exchanged) -> Iterator[str]:
    yield from exchanged(result)
    yield f"On another machine: mnemolog join {quote(result.url)}"


def exchanged(result: Exchanged) -> Iterator[str]:
    done = [f"{count(result.received, 'event')} received"]
    done += [f"{count(result.sent, 'event')} sent"] if result.sent else []
    done += [f"{count(result.decided, 'waiting write')} decided"] if result.decided else []
    if result.discarded:
        yield f"{count(result.discarded, 'write')} discarded."
    if result.problem:
        yield f"{result.dataset} could not be synced: {result.problem}"
    else:
        yield f"{result.dataset} is level with {result.url}: {', '.join(done)}."
    yield f"It is at @{result.seq}, head {result.head}"
    if old := result.set_aside:
        yield f"It is now this project's memory. `mnemolog -d {old} recall` reads the old one."
    for row in result.refused:
        fate = "OVERRULED" if row.overruled else "REFUSED"
        yield f"{fate} {row.tool} of {row.queued_at[:19].replace('T', ' ')} UTC  [{row.id}]"
        yield f"  {row.refusal}"
        yield f"  It was {row.arguments}"
    if result.refused:
        yield "They are kept until `mnemolog sync --retry ID` or `mnemolog sync --discard ID`."


def unshared(result: DatasetResult) -> Iterator[str]:
    yield f"{result.dataset} is no longer shared here. What is written to it now stays private."
