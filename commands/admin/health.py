"""The `health` operation checks the data folder, the model, the datasets and the agents' logs."""

import math
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

import lmdb

from ...ledger.clock import iso_of
from ...ledger.disposable import Disposable
from ...ledger.errors import InvalidInput, MnemologError, ModelUnavailable, StorageFailed
from ...ledger.events import Agent
from ...ledger.read_only import is_refusal, sandbox_cure
from ...projections.embedding import hub
from ...projections.embedding.failures import LastFailure
from ...projections.embedding.model_name import is_endpoint, is_folder
from ...projections.embedding.models import DEFAULT_MODEL, NO_MODEL
from ..runtime.call import Call
from ..runtime.health_findings import Finding, advice, problem
from ..runtime.operation import Read
from ..runtime.results import Item, Result
from ..runtime.workspace import TRANSCRIPTS_DATASET, Workspace
from ..transcripts import bookmarks
from ..transcripts.exclusions import exclusions
from ..transcripts.placing import this_machine
from ..transcripts.readers.catalog import AGENTS, discover
from .dataset_health import DatasetHealth, dataset_findings, dataset_health, untouched_store
from .orphaned_datasets import left_behind_findings
from .other_languages import language_findings

FREE_BYTES_MIN = 200 << 20


class FolderHealth(Item, kw_only=True):
    path: str
    exists: bool
    writable: bool
    """If it does not exist, whether it can be made."""
    mode: str | None
    free_bytes: int


class ModelHealth(Item, kw_only=True):
    name: str
    state: Literal["ready", "missing", "endpoint", "off"]
    failure: str | None = None
    """Why it could not be had, when it was last tried."""


class AgentLogs(Item, kw_only=True):
    agent: Agent
    stores: list[str]
    logs: int
    unread: int
    """Logs that no sync has opened yet."""


class HealthReport(Result, kw_only=True):
    ok: bool
    data_folder: FolderHealth
    settings_folder: str
    """Where the data folder's remotes, stream addresses and chosen models are kept."""
    project: str
    dataset: str | None
    """The project's, unless the data folder cannot be read."""
    model: ModelHealth
    datasets: list[DatasetHealth]
    transcripts: list[AgentLogs]
    last_sync: str | None
    findings: list[Finding]


class Health(Read[HealthReport], frozen=True, kw_only=True):
    """The state of the data folder, the model, each dataset and the agents' logs, with a fix for
    each finding. It mends, creates and downloads nothing."""

    tool = "health"
    over_mcp = False

    def run(self, call: Call) -> HealthReport:
        workspace = call.workspace
        folder = _folder(workspace.data_dir)
        findings, default, names = list(_folder_findings(folder)), None, list[str]()
        try:
            default, names = workspace.default_dataset, _names(workspace)
        except OSError as error:
            if folder.writable:
                fix = ("chmod", "-R", "u+rwX", folder.path)
                findings.append(problem("folder_unreadable", str(error), *fix))
        datasets = [dataset_health(workspace, name) for name in names]
        own = next((row for row in datasets if row.name == default), None)
        if default:
            findings += left_behind_findings(workspace)
            findings += language_findings(workspace)
        model = _model(workspace, own.model if own else None)
        if not (own and own.model) or workspace.model:
            findings += _model_findings(workspace, model, None)
        for row in datasets:
            told = {finding.message for finding in findings}  # as of a model that datasets share
            findings += [each for each in _findings_of(workspace, row) if each.message not in told]
        transcripts, last_sync = _transcripts(workspace, findings) if default else ([], None)
        return HealthReport(
            seq=(own and own.seq) or 0,
            ok=not any(finding.serious for finding in findings),
            data_folder=folder,
            settings_folder=str(workspace.settings.folder),
            project=workspace.project.path,
            dataset=default,
            model=model,
            datasets=datasets,
            transcripts=transcripts,
            last_sync=last_sync,
            findings=findings,
        )


def _names(workspace: Workspace) -> list[str]:
    """With those whose folders cannot be entered, which `existing` does not see."""
    folders = (each for each in workspace.datasets_dir.glob("*") if each.is_dir())
    closed = {each.name for each in folders if not os.access(each, os.R_OK | os.X_OK)}
    return sorted(closed.union(workspace.existing()))


def _nearest(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if os.path.exists(each))  # noqa: PTH110


def _folder(path: Path) -> FolderHealth:
    nearest = _nearest(path)
    return FolderHealth(
        path=str(path),
        exists=nearest == path,
        writable=nearest.is_dir() and _is_writable(nearest),
        mode=f"{stat.S_IMODE(path.stat().st_mode):03o}" if nearest == path else None,
        free_bytes=shutil.disk_usage(nearest).free,
    )


def _is_writable(folder: Path) -> bool:
    """Some sandboxes refuse what `access` allows, so a file that is there is opened too."""
    try:
        os.close(os.open(folder / "machine-id", os.O_WRONLY | os.O_NOFOLLOW | os.O_NONBLOCK))
    except OSError as error:
        if is_refusal(error):
            return False
    return os.access(folder, os.R_OK | os.W_OK | os.X_OK)


def _folder_findings(folder: FolderHealth) -> Iterator[Finding]:
    nearest, elsewhere = _nearest(Path(folder.path)), "set MNEMOLOG_DATA_DIR to another folder"
    if not nearest.is_dir():
        yield problem("folder_is_a_file", f"{nearest} is a file; move it, or {elsewhere}")
    elif not folder.writable:
        message = f"cannot write in {nearest}"
        status = nearest.stat()
        if status.st_uid == os.getuid() and status.st_mode & stat.S_IRWXU == stat.S_IRWXU:
            yield problem("folder_unwritable", f"{message}; {sandbox_cure()}")
        elif status.st_uid == os.getuid():
            yield problem("folder_unwritable", message, "chmod", "u+rwx", nearest)
        else:
            yield problem("folder_unwritable", f"{message}, which is not yours; {elsewhere}")
    elif folder.mode and int(folder.mode, 8) & 0o077:
        yield advice("folder_open", "others can open the data folder", "chmod", 700, nearest)
    if folder.free_bytes < FREE_BYTES_MIN:
        message = f"the data folder's disk has {folder.free_bytes >> 20} MiB left; free some space"
        yield problem("disk_full", message)


def _model(workspace: Workspace, pinned: str | None) -> ModelHealth:
    name = workspace.model or pinned or DEFAULT_MODEL
    if name == NO_MODEL:
        return ModelHealth(name=name, state="off")
    if is_endpoint(name):
        failure = _last_failure(workspace.data_dir / Disposable.ENDPOINT_FAILURE, name)
        return ModelHealth(name=name, state="endpoint", failure=failure)
    with suppress(InvalidInput):  # a pin that names no model
        if workspace.models.recorded(name) or hub.find(name):
            return ModelHealth(name=name, state="ready")
    failure = _last_failure(workspace.data_dir / "download-failed", name)
    return ModelHealth(name=name, state="missing", failure=failure)


def _last_failure(path: Path, model: str) -> str | None:
    try:
        LastFailure(path, math.inf).raise_if_recent(model)
    except ModelUnavailable as error:
        return str(error).rpartition("; ")[0]
    return None


def _model_findings(
    workspace: Workspace, model: ModelHealth, pinned_by: str | None
) -> Iterator[Finding]:
    command = ("mnemolog", *(("-d", pinned_by) if pinned_by else ()))
    if model.state == "missing" and is_folder(model.name):
        whose = pinned_by or "MNEMOLOG_MODEL"
        message = f"{whose} names {model.name}, which holds no model; put it back, or do without it"
        fix = (*command, "rebuild", "--model", DEFAULT_MODEL)
        yield problem("model_gone", message, *(fix if pinned_by else ("unset", "MNEMOLOG_MODEL")))
    elif model.failure:
        yield problem("model_failed", model.failure, *command, "index", "--download")
    elif model.state == "missing":
        message = f"{model.name} is not downloaded; until it is, recall goes by words alone"
        yield advice("model_missing", message, *command, "index", "--download")


def _findings_of(workspace: Workspace, row: DatasetHealth) -> Iterator[Finding]:
    try:
        workspace.settings.refuse_links(row.name)
    except StorageFailed as error:
        yield problem("link_refused", str(error))
        return
    model = _model(workspace, row.model)
    if row.ledger == "ok" and row.model:
        if model.state != "off" and model.name != row.model:
            message = f"{row.name} is indexed with {row.model}, and MNEMOLOG_MODEL is {model.name}"
            fix = ("mnemolog", "-d", row.name, "rebuild", "--model", model.name)
            yield problem("model_mismatch", f"{message}; unset it, or switch", *fix)
            return  # until then, `index` is refused
        if not workspace.model:
            yield from _model_findings(workspace, model, row.name)
    # An endpoint that is only pinned may be one that is to get no text.
    embeds = model.state == "ready" or (model.state == "endpoint" and bool(workspace.model))
    yield from dataset_findings(workspace, row, embeds)


def _transcripts(
    workspace: Workspace, findings: list[Finding]
) -> tuple[list[AgentLogs], str | None]:
    try:
        excluded = exclusions(workspace.data_dir)
    except (InvalidInput, OSError) as error:
        if workspace.data_dir.is_dir():
            findings.append(problem("exclusions_unreadable", str(error)))
        return [], None
    store, marks = untouched_store(workspace, TRANSCRIPTS_DATASET), bookmarks.Bookmarks(excluded)
    with suppress(MnemologError, OSError, lmdb.Error):  # which its own row reports
        marks = bookmarks.load(store, excluded)
    rows: list[AgentLogs] = []
    for agent in AGENTS:
        if agent in excluded:
            continue
        found = discover(agent, this_machine(workspace))
        if found.stores:
            logs, unread = found.sources, sum(s.path not in marks.logs for s in found.sources)
            rows.append(AgentLogs(agent=agent, stores=found.stores, logs=len(logs), unread=unread))
        if found.problems:
            path, cause = next(iter(found.problems.items()))
            message = f"cannot read {path} ({cause}); mend that, or do without {agent}'s logs"
            fix = ("mnemolog", "transcripts", "exclude", agent)
            findings.append(advice("logs_unreadable", message, *fix))
    if any(row.unread for row in rows):
        message = "some conversations are not synced, and are lost if their agent deletes them"
        findings.append(advice("logs_unread", message, "mnemolog", "transcripts", "sync"))
    return rows, None if marks.synced_at is None else iso_of(marks.synced_at)
