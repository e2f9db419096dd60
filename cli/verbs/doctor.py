"""The `doctor` verb prints what it saw, and then what to do about it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from ...commands.admin.dataset_health import DatasetHealth
from ...commands.admin.health import FolderHealth
from ..invocation import Verb, cli_workspace, show
from ..text import count, noted, when

if TYPE_CHECKING:  # `--help` imports this module, and needs nothing of the hosts
    from ..diagnosis import Diagnosis
    from ..hosts.status import HostStatus

_MODEL = {"ready": "on this machine", "missing": "not on this machine", "endpoint": "not called"}


@click.command(cls=Verb)
def doctor() -> int:
    """Check the store, the model and the hosts; exit 1 if anything needs mending.

    It changes nothing, and prints a command for each finding.
    """
    from ..diagnosis import diagnose

    result = diagnose(cli_workspace())
    show(result, _diagnosis_lines(result))
    return 0 if result.ok else 1


def _diagnosis_lines(result: "Diagnosis") -> Iterator[str]:
    for label, lines in _sections(result).items():
        for number, line in enumerate(lines or ["none"]):
            yield f"{'' if number else label:<13}{line}"
    yield ""
    for finding in result.findings:
        yield f"{'problem' if finding.serious else 'advice'}: {finding.message}"
        if finding.fix:
            yield f"  {finding.fix}"
    serious = sum(finding.serious for finding in result.findings)
    yield f"{count(serious, 'problem')} to mend." if serious else "Nothing needs mending."


def _sections(result: "Diagnosis") -> dict[str, list[str]]:
    logs = [
        noted(f"{row.agent}: {', '.join(row.stores)}", count(row.logs, "log"), _unread(row.unread))
        for row in result.transcripts
    ]
    in_project = {each.host for each in result.hosts if each.project}
    hosts = [
        each
        for each in result.hosts
        if each.installed or each.plugin or (each.found and each.host not in in_project)
    ]
    return {
        "Data folder": [_folder(result.data_folder)],
        "Settings": [result.settings_folder],
        "Project": [noted(result.project, result.dataset and f"dataset {result.dataset}")],
        "Model": [noted(result.model.name, _MODEL.get(result.model.state))],
        "Datasets": [_dataset(row) for row in result.datasets],
        "Transcripts": logs,
        "Last sync": [when(result.last_sync) if result.last_sync else "never"],
        "Command": [result.command or "not on PATH"],
        "Hosts": [_host(each) for each in hosts],
        "Hooks off": [", ".join(result.hooks_off) or "none"],
    }


def _host(status: "HostStatus") -> str:
    installed = f"installed in {status.project}" if status.project else "installed"
    ways = {installed: status.installed, "MCP": status.mcp, "plugin": status.plugin}
    return noted(status.host, *[way for way, used in ways.items() if used] or ["not connected"])


def _unread(logs: int) -> str | None:
    return f"{logs:,} not synced" if logs else None


def _folder(folder: FolderHealth) -> str:
    return noted(
        folder.path,
        f"mode {folder.mode}" if folder.exists else "not made yet",
        "writable" if folder.writable else "not writable",
        f"{folder.free_bytes / (1 << 30):,.1f} GiB free",
    )


def _dataset(row: DatasetHealth) -> str:
    if row.ledger != "ok":
        return noted(row.name, f"ledger: {row.ledger.replace('_', ' ')}")
    notes = [
        f"{each.name} {count(each.lag or 0, 'event')} behind"
        if each.state == "behind"
        else f"{each.name} {'not built yet' if each.state == 'missing' else each.state}"
        for each in row.projections
        if each.state != "current"
    ]
    if row.pending_embeddings:
        notes.append(f"{count(row.pending_embeddings, 'text')} to embed")
    return noted(f"{row.name} at @{row.seq}", *notes or ["up to date"])
