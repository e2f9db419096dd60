"""A workspace holds what a call runs in: the data folder, the project, the model and the clock."""

import os
import pwd
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

from ...ledger.clock import Clock, system_clock
from ...ledger.errors import InvalidInput, MnemologError, Offline, quoted
from ...ledger.files import write_atomically
from ...ledger.lock import Lock
from ...ledger.record import Channel, Origin, Stored, random_id
from ...ledger.settings import Settings
from ...projections import headroom
from ...projections.embedding.model_name import is_endpoint
from ...projections.embedding.models import Models, model_name
from ...projections.indexes import Indexes
from ...projections.registry import PROJECTIONS, ProjectionKind, Registration
from ...projections.runner import REBUILD_WAIT_SECONDS_MAX, Progress, Projection, no_progress
from ...projections.store import Store
from ..project.folders import FollowedFolder
from ..project.identity import (
    Project,
    belongs_to_a_project,
    dataset_of,
    is_set_aside,
    linked_dataset,
    project_at,
    record_in,
    record_project,
    working_tree,
)
from ..project.open_folder import is_no_project, open_folder, project_folder
from .callers import conversations_here
from .confidence import Decay
from .followed_checkout import FOLDER, FOLLOWING, FollowedCheckout

T = TypeVar("T")

USER_DATASET = "user"
TRANSCRIPTS_DATASET = "transcripts"
DATASET_BYTES_MAX = 200
EMBEDDING_LOCK = "locks/embedding"
"""The one process that embeds a long backlog in the background holds this."""

PathLike = str | os.PathLike[str]


class Dataset:
    def __init__(self, workspace: "Workspace", name: str) -> None:
        self.name = name
        self.store = Store(workspace.datasets_dir / name, workspace.progress)
        self.indexes = Indexes(self.store, workspace.models, workspace.model)
        self.replica: object = None
        """If the dataset is shared, `sharing` keeps its connection to the stream here."""

    def registered(self, *kinds: ProjectionKind) -> list[Registration]:
        """The registrations of the projections of those kinds that this dataset keeps."""
        mine = ("all", "transcripts" if self.name == TRANSCRIPTS_DATASET else "memory")
        return [each for each in PROJECTIONS if each.kind in kinds and each.datasets in mine]

    def projections(self, *kinds: ProjectionKind) -> list[Projection]:
        return [each.open(self.store) for each in self.registered(*kinds)]

    def catch_up(self, *kinds: ProjectionKind) -> None:
        for projection in self.projections(*kinds):
            self.store.runner.catch_up(projection)

    def wants_vectors(self) -> bool:
        """An endpoint gets the transcripts of all projects only once somebody has asked."""
        private = self.name == TRANSCRIPTS_DATASET and is_endpoint(self.indexes.model())
        return not private or self.indexes.has_vectors()

    def repair(self, projection: str) -> None:
        """Rebuild a projection that was found damaged."""
        self.indexes.close()
        (named,) = (each for each in PROJECTIONS if each.name == projection)
        if named.kind == "index":
            damaged = [named.open(self.store)]
        elif named.kind == "embedding" and (vectors := self.indexes.vectors()):
            damaged = [vectors.projection]
        else:  # the tables are open together, so LMDB's errors do not tell them apart
            damaged = self.projections("table")
        for each in damaged:
            self.store.runner.rebuild(each)


class Services(Protocol):
    """The runtime needs these services from the packages above it. `bootstrap.py` wires them."""

    def operation_named(self, tool: str, kind: type[T]) -> type[T]:
        """Finds the operation of a call that was stored, which must be a subclass of `kind`."""
        ...

    def finish_erasure(self, workspace: "Workspace", dataset: Dataset, wait: float) -> None:
        """Finishes an erasure that was killed, or waits so many seconds for one that runs."""
        ...

    def refresh(self, workspace: "Workspace", dataset: Dataset) -> Offline | None:
        """Catches a shared dataset up with its stream. Returns why that failed, if it did."""
        ...

    def follow_checkout(
        self, workspace: "Workspace", dataset: Dataset, files_max: int | None
    ) -> FollowedCheckout:
        """Records the published files that are new. With more than `files_max`, it postpones."""
        ...

    def publish(
        self, workspace: "Workspace", dataset: Dataset, commit: Sequence[Stored], races: int
    ) -> bool:
        """Sends a commit to a shared dataset's stream. False if another machine came first."""
        ...


class _Found(NamedTuple):
    project: Project
    name: str
    record: Project | None
    is_linked: bool


class Workspace:
    """A workspace creates nothing on disk until something is written."""

    def __init__(
        self,
        services: Services,
        data_dir: PathLike | None = None,
        project_dir: PathLike | None = None,
        model: str | None = None,
        *,
        default_dataset: str | None = None,
        half_life_days: float | None = None,
        confidence_floor: float | None = None,
        channel: Channel = "python",
        clock: Clock = system_clock,
        progress: Progress = no_progress,
    ) -> None:
        headroom.economize()
        self.services = services
        setting = os.environ.get
        self.data_dir = _absolute(data_dir or setting("MNEMOLOG_DATA_DIR") or _platform_data_dir())
        self.settings = Settings(self.data_dir)
        project_dir = project_dir or given_project_dir()
        self.is_placed = bool(project_dir)
        """The caller has named the project, so the host's open folder does not count."""
        self._start = _absolute(project_dir or ".")
        self._project_dir = FollowedFolder(self._start)
        if not self.is_placed and channel == "cli":
            self.follow_host(open_folder(conversations_here(self.data_dir)))
        model = model or setting("MNEMOLOG_MODEL")
        self.model = model_name(model) if model else None
        self.models = Models(
            self.data_dir, fetch_in_background=channel == "mcp", brief=channel == "cli"
        )
        self.datasets_dir = self.data_dir / "datasets"
        self.channel: Channel = channel
        self.clock = clock
        self.decay = Decay.configured(half_life_days, confidence_floor)
        self.progress = progress
        self.opened: dict[str, Dataset] = {}
        self._default = None if default_dataset is None else dataset_name(default_dataset)
        self._found: _Found | None = None
        self._unrecorded: dict[str, _Found] = {}
        self._swept = False
        self._free_of_links = set[str | None]()

    def follow_host(self, opened: Path | None) -> None:
        self._project_dir = FollowedFolder(project_folder(opened, self._start))

    def begin_call(self) -> None:
        """A sandbox may have changed the data folder since the last one."""
        self._free_of_links = set[str | None]()
        self._refuse_links(None)

    def _refuse_links(self, dataset: str | None) -> None:
        for place in (None, dataset):
            if place not in self._free_of_links:
                self.settings.refuse_links(place)
                self._free_of_links.add(place)

    def dataset(self, name: str) -> Dataset:
        name = name if name in self.opened else dataset_name(name)
        self._refuse_links(name)
        return self.opened.get(name) or self.opened.setdefault(name, Dataset(self, name))

    def settle(self, dataset: Dataset) -> None:
        """Wait for an erasure in the dataset, or finish one that was killed. The first call also
        finishes those that were left in other datasets."""
        others = [] if self._swept else [*self.datasets_dir.glob("*/ledger/erasing")]
        self._swept = True
        if dataset.store.erasing.exists():
            self.services.finish_erasure(self, dataset, REBUILD_WAIT_SECONDS_MAX)
        for mark in others:
            with suppress(MnemologError, OSError):  # to be met again by whoever opens it
                self.services.finish_erasure(self, self.dataset(mark.parents[1].name), 0)

    def refresh(self, dataset: Dataset) -> Offline | None:
        return self.services.refresh(self, dataset) if dataset.store.share.exists() else None

    def has_published_files(self, dataset: Dataset) -> bool:
        """Whether it is the project's, and this checkout or another has had published files."""
        if dataset.name in (USER_DATASET, TRANSCRIPTS_DATASET):
            return False
        marks = (self.working_tree / FOLDER, dataset.store.folder / FOLLOWING)
        return any(map(os.path.lexists, marks)) and dataset.name == self.project_dataset

    def follow_checkout(self, dataset: Dataset) -> FollowedCheckout | None:
        if not self.has_published_files(dataset):
            return None
        return self.services.follow_checkout(self, dataset, None)

    def existing(self) -> list[str]:
        return sorted(ledger.parent.name for ledger in self.datasets_dir.glob("*/ledger"))

    @property
    def project_dir(self) -> Path:
        """Where the folder is now. Nothing that depends on it may be kept between calls."""
        return self._project_dir.path()

    @property
    def has_no_project(self) -> bool:
        return not (self._default or self.is_placed) and is_no_project(self.project_dir)

    @property
    def working_dir(self) -> Path:
        """Where a typed path starts, which may be in a submodule or another inner folder."""
        folder = self.project_dir
        is_inside = self._start != folder and self._start.is_relative_to(working_tree(folder))
        return self._start if is_inside and os.path.isdir(self._start) else folder  # noqa: PTH112

    @property
    def working_tree(self) -> Path:
        return working_tree(self.project_dir)

    @property
    def project(self) -> Project:
        return project_at(self.project_dir)

    @property
    def default_dataset(self) -> str:
        """The project's, unless the workspace was given another."""
        return self._default or self.project_dataset

    @property
    def project_dataset(self) -> str:
        return self._find()

    @property
    def dataset_owner(self) -> Project:
        """This is the project, or the other clone whose dataset it uses."""
        self._find()
        found = self._found
        return found.record if found and found.is_linked and found.record else self.project

    @property
    def last_project_dataset(self) -> str | None:
        return self._found.name if self._found else None

    def _find(self) -> str:
        """The same that a new process would find. A folder that is gone keeps the one it had."""
        self._refuse_links(None)
        folder, found = self.project_dir, self._found
        project = project_at(folder)
        if found and not os.path.isdir(folder):  # noqa: PTH112 - it may be closed to us
            project = found.project
            if not is_set_aside(self.datasets_dir / found.name):
                return found.name
        if found and found.project == project and found.record:
            dataset = self.datasets_dir / found.name  # which another process may have changed
            in_use = linked_dataset(self.datasets_dir, found.name) == found.name
            if record_in(dataset) == found.record and in_use and not is_set_aside(dataset):
                return found.name
        own = dataset_of(project, self.datasets_dir)
        name = linked_dataset(self.datasets_dir, own)
        self._found = _Found(project, name, record_in(self.datasets_dir / name), name != own)
        if name == own:
            self._unrecorded[name] = self._found
        return name

    def of_another_project(self, dataset: str) -> bool:
        return belongs_to_a_project(self.datasets_dir / dataset) and dataset != self.project_dataset

    def note_write(self, dataset: Dataset) -> None:
        """Keep the record by which the project finds its dataset after a move."""
        with suppress(OSError):  # the write itself has succeeded, and must say so
            if self._found is None and dataset.name not in (USER_DATASET, TRANSCRIPTS_DATASET):
                self._find()  # the caller may have named the project's own
            found = self._unrecorded.get(dataset.name)
            if found and found.record == record_in(dataset.store.folder):
                record_project(found.project, dataset.store.folder)
            self._unrecorded.pop(dataset.name, None)

    def is_new_to_project(self, dataset: str) -> bool:
        """Whether it is the project's, and held nothing when it was last looked for."""
        found = self._found
        if self._default or not found or found.name != dataset:
            return False
        return not (found.record and self.dataset(dataset).store.exists())

    @cached_property
    def origin(self) -> Origin:
        return Origin(_login_name(), self.channel, self._machine_id())

    def _machine_id(self) -> str:
        path = self.data_dir / "machine-id"

        def stored() -> str | None:
            id = path.read_text(errors="replace").strip() if path.exists() else ""
            return id if re.fullmatch("[0-9a-f]{16}", id) else None

        if id := stored():
            return id
        self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        with Lock(self.data_dir / "locks" / "machine-id").exclusive():
            if not (id := stored()):
                write_atomically(path, (id := random_id()).encode())
        return id


def dataset_name(given: str) -> str:
    """The name as a folder name. One that could lead out of the data folder is refused."""
    name = re.sub(r"[^\w.-]+", "-", unicodedata.normalize("NFKC", given).casefold()).strip("-.")
    unsafe = any(part in text for text in (given, name) for part in ("..", "/", "\\"))
    if unsafe or not name or len(name.encode()) > DATASET_BYTES_MAX:
        raise InvalidInput(
            f"{quoted(given)} cannot name a dataset; use a short name of letters, digits, '-' and "
            "'_', with no '..' or slash"
        )
    return name


def given_project_dir() -> str | None:
    """A host with no folder open leaves the placeholder in our server's entry as it is."""
    given = os.environ.get("MNEMOLOG_PROJECT_DIR", "")
    return given if given and not given.startswith("${") else None


def _absolute(path: PathLike) -> Path:
    try:
        return Path(path).expanduser().resolve()
    except (OSError, RuntimeError) as error:  # the working folder is gone, or `~name` is nobody
        raise InvalidInput(
            f"cannot find the folder {quoted(str(path))} ({error}); use one that exists"
        ) from None


def _platform_data_dir() -> Path:
    from platformdirs import user_data_path

    return user_data_path("mnemolog", appauthor=False)


def _login_name() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # a container with no entry for this user
        return f"uid {os.getuid()}"
