"""`mnemolog` alone says how this project's memory stands, and what to do next."""

from collections.abc import Iterator

from ..commands.admin.overview import COUNTED_MAX, Overview, Summary
from .hosts.status import HostStatus, statuses_here
from .invocation import cli_workspace, run
from .text import count


def show_overview() -> None:
    run(Overview, {}, lambda result: _lines(result, statuses_here(cli_workspace())))


def _lines(result: Summary, hosts: list[HostStatus]) -> Iterator[str]:
    kinds = [
        "at least " * (number == COUNTED_MAX) + count(number, kind)
        for kind, number in result.counts.items()
        if number
    ]
    learned = result.documents is not None and (
        f"{count(result.documents, 'document')} and {count(result.commits or 0, 'commit')}"
    )
    connected = {each.host: None for each in hosts if each.installed or each.plugin}
    waiting = {
        f"{count(result.to_review, 'item')} for `mnemolog review`": result.to_review,
        f"{count(result.contradictions, 'open contradiction')}": result.contradictions,
    }
    yield f"{result.folder}  ({result.dataset})"
    yield f"  Remembered  {', '.join(kinds) or 'nothing yet'}"
    yield f"  Learned     {learned or 'nothing'}"
    yield f"  Connected   {', '.join(connected) or 'no agent'}"
    yield f"  Waiting     {'; '.join(filter(waiting.get, waiting)) or 'nothing'}"
    yield f"Next: {_next_step(result, hosts)}"
    yield "`mnemolog --help` lists the verbs."


def _next_step(result: Summary, hosts: list[HostStatus]) -> str:
    installed = [each for each in hosts if each.installed or each.plugin]
    if not installed and any(each.found for each in hosts):
        return "`mnemolog setup` connects your agents, and learns this repository."
    if any(each.problems or each.obstacles for each in installed):
        return "`mnemolog doctor` says what stops an agent from using its memory."
    if result.documents is None and not result.learning_declined:
        return "`mnemolog learn` makes this project's documents and commits searchable."
    if result.to_review:
        return "`mnemolog review` shows what agents have stored."
    if result.contradictions:
        return "`mnemolog maintain` lists what needs a judgement."
    if not any(result.counts.values()):
        return "`mnemolog remember 'a sentence'` stores what an agent should know."
    return "`mnemolog recall 'a question'` searches it all."
