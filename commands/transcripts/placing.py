"""This module finds the folder of a conversation whose log has only a hash or a name for it."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import PurePath

from msgspec import structs

from ...projections.transcripts import Transcript, Transcripts
from ..project.identity import record_in
from ..runtime.call import Call
from ..runtime.workspace import TRANSCRIPTS_DATASET, Workspace
from .readers.content import PATH_CHARACTERS_MAX
from .readers.places import Machine, dashed
from .readers.protocol import Batch, Conversation, Message
from .working_folders import folder_hash

MENTIONS_MAX = 200


def this_machine(workspace: Workspace) -> Machine:
    return Machine(os.environ, lambda: known_projects(workspace))


def known_projects(workspace: Workspace) -> list[str]:
    """The current one, and those that have a dataset."""
    records = map(record_in, workspace.datasets_dir.glob("*"))
    return [*current_folders(workspace), *(record.path for record in records if record)]


def current_folders(workspace: Workspace) -> list[str]:
    return [str(workspace.project_dir), str(workspace.working_tree)]


def aliases_of(folder: str) -> tuple[str, str]:
    """As Gemini CLI and Cursor name it."""
    return folder_hash(folder), dashed(folder)


class Placer:
    """A placer tries the folders that the conversation's tools name, and then the known ones."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._placed: dict[tuple[str, str], str] = {}

    def placed(self, batch: Batch) -> Conversation | None:
        if (seen := batch.conversation) is None or seen.cwd or not (alias := seen.folder_alias):
            return seen
        folder = (
            self._placed.get((seen.key, alias))
            or _by_alias(_mentioned(batch.messages)).get(alias)
            or self._known.get(alias)
        )
        if folder:
            self._placed[seen.key, alias] = folder
        return structs.replace(seen, cwd=folder)

    @cached_property
    def archived(self) -> list[Transcript]:
        """Forgotten ones too. It is a read of its own, or the caller's would not see this sync."""
        with Call(self._workspace).reading(TRANSCRIPTS_DATASET) as reading:
            transcripts = Transcripts(reading.sessions)
            forgotten = map(transcripts.ever, transcripts.forgotten())
            return [*transcripts.all(), *filter(None, forgotten)]

    @cached_property
    def _known(self) -> dict[str, str | None]:
        held = (row.cwd for row in self.archived if row.cwd and row.cwd.startswith("/"))
        return _by_alias((*known_projects(self._workspace), *held))


def _by_alias(folders: Iterable[str]) -> dict[str, str | None]:
    """None for a name that several share."""
    found: dict[str, str | None] = {}
    for folder in set(folders):
        for alias in aliases_of(folder):
            found[alias] = None if alias in found else folder
    return found


def _mentioned(messages: list[Message]) -> Iterator[str]:
    """The paths among the tools' arguments, and every folder above them."""
    lines = (
        line for each in messages if each.kind == "tool_call" for line in each.text.split("\n")
    )
    paths = (line for line in lines if line.startswith("/") and len(line) <= PATH_CHARACTERS_MAX)
    for path in map(PurePath, islice(dict.fromkeys(paths), MENTIONS_MAX)):
        yield from map(str, (path, *path.parents))
