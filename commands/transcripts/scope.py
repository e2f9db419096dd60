"""A read covers the conversations of the caller's project, unless it asks for all."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePath
from typing import Annotated

from msgspec import UNSET, Meta, structs

from ...ledger.events import ERASED, Id
from ...projections.transcripts import Transcript, Transcripts
from ..project.folders import Birth, is_nearby
from ..project.lineage import Lineage, is_same_project, lineage_at, real_path
from ..runtime.call import Call
from ..runtime.workspace import TRANSCRIPTS_DATASET
from .exclusions import ExcludedFolders
from .sync import CATCH_UP_SECONDS, Sync
from .working_folders import REPLACED, checked_out_at, folder_hash, selecting

AllProjects = Annotated[bool, Meta(description="Not just this project's")]


def settle_project(call: Call, *, sync: bool) -> Lineage | None:
    """For a read that will not sync every agent's logs here first. One of those may be all that
    makes this folder a project."""

    def look() -> Lineage | None:
        with call.reading(TRANSCRIPTS_DATASET) as reading:
            del call.pins.heads[TRANSCRIPTS_DATASET]  # the read itself is still to sync
            return _project_here(call, Transcripts(reading.sessions))

    if call.pins.project is UNSET:
        if (found := look()) is None and sync:
            Sync(call, seconds=CATCH_UP_SECONDS).run()
            found = look()
        call.pins.project = found
    return call.pins.project


def _project_here(call: Call, transcripts: Transcripts) -> Lineage | None:
    """None in a folder that is no repository and has no conversations."""
    here = lineage_at(call.workspace.project_dir)
    if call.workspace.project.repository or held_in(here, transcripts):
        return here
    # The conversations of an excluded folder are not archived, but its agents are there.
    return here if ExcludedFolders(call.workspace.data_dir).holding(here.path) else None


def selected(
    call: Call, transcripts: Transcripts, cwd: str | None = None, *, all_projects: bool
) -> set[Id] | None:
    """The ids of the conversations in the caller's project, unless an argument takes its place.
    None stands for all."""
    if cwd:
        in_folder = selecting(cwd, call.workspace.project_dir)
        return {row.id for row in transcripts.all() if in_folder(row)}
    if all_projects:
        return None
    if call.pins.project is UNSET:
        call.pins.project = _project_here(call, transcripts)
    return call.pins.project and {row.id for row in held_in(call.pins.project, transcripts)}


def logs_selected(
    call: Call, cwd: str | None = None, *, all_projects: bool
) -> Callable[[str], bool]:
    """Which logs a reply may name. A log's path spells out the folder of its project."""

    @cache
    def paths() -> set[str] | None:
        with call.reading(TRANSCRIPTS_DATASET) as reading:
            transcripts = Transcripts(reading.sessions)
            ids = selected(call, transcripts, cwd, all_projects=all_projects)
            return None if ids is None else {row.path for row in transcripts.all() if row.id in ids}

    return lambda path: (named := paths()) is None or path in named


def held_in(project: Lineage, transcripts: Transcripts) -> list[Transcript]:
    """The project's conversations, the latest first. Subagents go with their parent."""
    sites = [*transcripts.sites()]
    born_here = (site for site in sites if site.birth and site.birth == project.birth)
    own = [row for site in born_here for row in transcripts.at_site_of(site)]
    own = [row for row in own if row.birth == project.birth]
    former_paths = {row.repository for row in own if row.repository}
    # A row that has the first commit spares git a walk through the whole history.
    commits = (row.first_commit for row in own if row.first_commit not in (None, ERASED))
    first_commit = next(commits, None) or project.commit()
    project = structs.replace(project, first_commit=first_commit, is_repository=False)
    at, hashed = cache(lineage_at), folder_hash(project.path)

    @cache
    def made(cwd: str) -> int:
        return checked_out_at(cwd) if cwd.startswith("/") and at(cwd).is_repository else 0

    @cache
    def is_ours(cwd: str, *fields: str) -> bool:
        repository, birth, origin, commit = (None if f in ("", ERASED) else f for f in fields)
        then = Lineage(repository or real_path(cwd), (birth,) if birth else (), origin, commit)
        if birth in project.births or (origin in former_paths and commit == first_commit):
            return True
        if commit and commit != first_commit:
            return is_same_project(then, project)  # a shallow clone has another first commit
        if commit and repository:
            now = at(repository)
            if birth not in now.births and (birth or commit != now.commit()):
                return is_same_project(then, project, gone=True)
            # It may have been given an origin since, or one of its own in place of a template's.
            return is_same_project(structs.replace(then, origin=now.origin), project)
        if not then.path.startswith("/") or _has_moved(then, project):
            return False
        return is_same_project(at(then.path), project)

    def holds(row: Transcript) -> bool:
        passed = {row.id}
        while (parent := transcripts.parent_of(row)) and parent.id not in passed:
            passed.add((row := parent).id)
        if not row.cwd:
            return hashed in PurePath(row.path).parts
        if row.birth == REPLACED:
            return False
        if not (row.birth or row.repository) and row.updated_at < made(row.cwd):
            return False  # Nothing was in its place at the sync, and what is there now came later.
        return is_ours(*row.site)

    likely = (s for s in sites if not s.cwd or (s.birth != REPLACED and is_ours(*s.site)))
    rows = transcripts.with_subagents([r for site in likely for r in transcripts.at_site_of(site)])
    return sorted(filter(holds, rows), key=lambda row: -row.seq)


def _has_moved(folder: Lineage, project: Lineage) -> bool:
    """Whether it lives on under another name, and the project has only taken over its path."""
    if folder.birth and folder.path == project.path and not project.far:
        with suppress(ValueError, TypeError):
            return is_nearby(Birth(*map(int, folder.birth.split(":"))), Path(folder.path))
    return False
