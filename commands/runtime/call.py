"""A `Call` runs one operation's reads and writes against the datasets."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, TypeVar

import msgspec
from msgspec import UNSET, Struct, UnsetType, structs

from ...ledger.disposable import Disposable
from ...ledger.errors import InvalidInput, NotFound, Offline
from ...ledger.events import FieldsErased, Micros
from ...ledger.log import Head, Log, sealing
from ...ledger.record import Author, Entry, Origin, Stored, random_id
from ...projections.state import State
from ...projections.store import ErasureUnfinished, Snapshot
from ..project.branches import Branches
from ..project.git_head import git_head
from ..project.lineage import Lineage
from ..times.zones import Zone, in_zone
from .allowed_events import belongs
from .as_of import Clocks, Point, writing_time
from .callers import process_caller
from .confidence import Decay
from .dataset_view import DatasetView
from .followed_checkout import FollowedCheckout, narrow
from .results import Result
from .workspace import TRANSCRIPTS_DATASET, USER_DATASET, Dataset, Workspace

if TYPE_CHECKING:
    from ...ledger.secrets import Masker
    from ..project.evidence import Checkout
    from .draft import Draft

R = TypeVar("R", bound=Result)
S = TypeVar("S", bound=Struct)


class ReadPins(Struct, forbid_unknown_fields=True):
    """A read's pins are all that its answer depends on, apart from its arguments.

    A continuation stores them, so that a later page repeats the very same read.
    """

    now: Micros
    heads: dict[str, int] = {}
    default_dataset: str | None = None
    project: Lineage | UnsetType | None = UNSET
    """The read covers this project's transcripts, once that is settled. `None` stands for all."""
    has_remotes: bool | None = None
    rankings: dict[str, bytes] = {}
    """`Call.pin` keeps each ranking here, under the name of its type."""


class Authorship(Struct, frozen=True):
    """Authorship is what a write takes from its author. A queued write brings all of it along."""

    commit: str = msgspec.field(default_factory=random_id)
    origin: Origin | None = None
    at: Micros | None = None
    digests: dict[str, str] | None = None
    zone: Zone | None = None
    """The one in which it was typed. Format 1 queued none, and meant UTC."""


class Reading(DatasetView):
    def __init__(
        self, dataset: str, state: State, point: Point, decay: Decay, snapshot: Snapshot | None
    ) -> None:
        super().__init__(dataset, state, point.instant, point.valid, decay)
        self._snapshot = snapshot
        self.find_log = lambda: snapshot.log if snapshot else None

    @property
    def log(self) -> Log:
        assert self._snapshot, "a dataset that does not exist has no events to ask for"
        return self._snapshot.log

    def commits(self, after: int = 0) -> Iterator[range]:
        """Yields the `seq`s of each commit that follows the one ending at `after`."""
        while after < self.seq:
            first, after = after + 1, self.log.envelope(after + 1).last
            yield range(first, after + 1)


class Call:
    git_seconds = 5.0
    """How long git may take in all to say where files have gone."""
    narrows = True
    """The call sees the dataset through its checkout, unless it is the one that records that."""

    def __init__(
        self,
        workspace: Workspace,
        pins: ReadPins | None = None,
        sessions: Sequence[str] = (),
        *,
        authorship: Authorship | None = None,
        caller: Author | None = None,
        current: Sequence[str] = (),
        precondition: Callable[["Draft"], None] | None = None,
    ) -> None:
        """`current` names the datasets that have just been brought up to date. `precondition` may
        refuse a write, under the lock in which it is decided."""
        self._precondition = precondition
        self.sessions = sessions
        """The ids by which the calling host knows its own conversation."""
        self.workspace = workspace
        self.pins = pins or ReadPins(workspace.clock())
        self.last_used: Dataset | None = None
        self.authorship = authorship or Authorship()
        self.offline: dict[str, Offline] = {}
        """Why each shared dataset that could not catch up could not."""
        self.in_doubt: Stored | None = None
        """The first record of a commit that was sent, with no word of what became of it."""
        self.published: tuple[Dataset, Stored, dict[str, str]] | None = None
        """The last commit that a stream took: its dataset, its first record and its digests."""
        self.checkouts: dict[str, FollowedCheckout | None] = {}
        """The published files of each dataset, which a call looks at once."""
        self._settled = set(current)
        self._caller = caller

    @property
    def caller(self) -> Author:
        return self._caller or process_caller(self.workspace.channel, self.workspace.data_dir)

    def origin(self, dataset: str) -> Origin:
        """Says who is writing to that dataset, and in which checkout if it is this project's."""
        from ...ledger.secrets import Masker

        if self.authorship.origin:
            return self.authorship.origin
        author = self.caller
        if dataset == TRANSCRIPTS_DATASET:  # which all projects share, and hooks write
            author = Author()
        elif not self._is_foreign(dataset):
            branch, head = git_head(self.workspace.project_dir)
            branch = branch and Masker().text(branch)  # the call's own would warn at each write
            author = structs.replace(author, branch=branch, git_head=head)
        return structs.replace(self.workspace.origin, author=author)

    @cached_property
    def masker(self) -> "Masker":
        from ...ledger.secrets import Masker  # like a draft, it is of no use to a hook

        return Masker()

    @property
    def now(self) -> Micros:
        return self.pins.now

    def pin(self, ranking: S) -> S:
        """Keep a ranking for later pages, since scores shift as the indexes grow. It may be
        written to disk, so it must hold no stored text."""
        self.pins.rankings[type(ranking).__name__] = msgspec.msgpack.encode(ranking)
        return ranking

    def pinned(self, kind: type[S]) -> S | None:
        """Return the ranking of that type that the first page pinned."""
        saved = self.pins.rankings.get(kind.__name__)
        return msgspec.msgpack.decode(saved, type=kind) if saved else None

    def dataset(self, name: str | None = None) -> Dataset:
        """The dataset of that name; by default, the project's."""
        if name is None:
            name = self.pins.default_dataset or self.workspace.default_dataset
            self.pins.default_dataset = name
        dataset = self.last_used = self.workspace.dataset(name)
        if dataset.name not in self._settled:  # only at first, while none of its locks is held
            self.workspace.settle(dataset)
            if cause := self.workspace.refresh(dataset):
                self.offline[dataset.name] = cause
            self._settled.add(dataset.name)
        return dataset

    def follow_checkout(self, dataset: Dataset) -> FollowedCheckout | None:
        """Brings the ledger up to date with the published files, while no lock is held."""
        if dataset.name not in self.checkouts:
            followed = self.workspace.follow_checkout(dataset) if self.narrows else None
            self.checkouts[dataset.name] = followed
        return self.checkouts[dataset.name]

    def narrowed(self, dataset: str, state: State, past: Micros | None = None) -> State:
        """The state as the checkout shows it, now or at a time in the past."""
        return narrow(state, self.checkouts.get(dataset), past) if self.narrows else state

    def file_warnings(self) -> list[str]:
        return [problem for each in self.checkouts.values() if each for problem in each.problems]

    def offline_warnings(self) -> list[str]:
        return [f"{name} may be out of date: {cause}" for name, cause in self.offline.items()]

    def clocks(self, as_of: str | None, valid_at: str | None = None) -> Clocks:
        return Clocks.parse(self.now, as_of, valid_at)

    def locate(self, dataset: Dataset, clocks: Clocks) -> tuple[Head, Point]:
        """From the log alone."""
        self.follow_checkout(dataset)
        if not dataset.store.exists():
            return self._locate(dataset, None, clocks)
        with dataset.store.read_log() as log:
            return self._locate(dataset, log, clocks)

    @contextmanager
    def reading(self, name: str | None, clocks: Clocks | None = None) -> Generator[Reading]:
        dataset, clocks = self.dataset(name), clocks or Clocks()
        decay = self.workspace.decay
        self.follow_checkout(dataset)
        if not dataset.store.exists():
            _, point = self._locate(dataset, None, clocks)
            yield Reading(dataset.name, State.empty(), point, decay, None)
            return
        with dataset.store.reading() as snapshot:
            _, point = self._locate(dataset, snapshot.log, clocks)
            past = point.instant if clocks.as_of or point.seq < snapshot.head.seq else None
            state = self.narrowed(dataset.name, snapshot.state.at(point.seq), past)
            reading = Reading(dataset.name, state, point, decay, snapshot)
            self.place(reading)
            yield reading

    def place(self, view: DatasetView) -> None:
        """Lets a view hold its memories against the project's files and branches."""
        name = view.dataset
        view.find_checkout = lambda: self.checkout(name)
        view.find_branches = lambda: None if self._is_foreign(name) else self._branches

    @cached_property
    def _branches(self) -> Branches:
        cache = self.workspace.data_dir / Disposable.MERGES
        return Branches(self.workspace.working_tree, cache, self.now, self.git_seconds)

    def checkout(self, dataset: str) -> "Checkout | None":
        """The files that a dataset's evidence points at. Those of `user` could be any project's."""
        return None if self._is_foreign(dataset) else self.project_files

    def _is_foreign(self, dataset: str) -> bool:
        if dataset == self.pins.default_dataset == self.workspace.last_project_dataset:
            return False  # which spares most calls a second search for the project
        return dataset == USER_DATASET or self.workspace.of_another_project(dataset)

    @cached_property
    def project_files(self) -> "Checkout":
        from ..project.evidence import Checkout

        return Checkout(self.workspace.working_tree, self.workspace.working_dir, self.git_seconds)

    def _locate(self, dataset: Dataset, log: Log | None, clocks: Clocks) -> tuple[Head, Point]:
        length = log.length if log else 0
        seq = min(length, self.pins.heads.setdefault(dataset.name, length))
        head = log.head(seq) if log else Head()
        return head, clocks.locate(log, head, self.now)

    def write(
        self, name: str | None, decide: Callable[["Draft"], R], evidence: Sequence[str] = ()
    ) -> R:
        """Lock, catch up, decide, append, project, unlock."""
        workspace, dataset = self.workspace, self.dataset(name)
        if cause := self.offline.get(dataset.name):
            raise cause
        self.follow_checkout(dataset)
        digests, warnings = self.authorship.digests or {}, list[str]()
        if evidence and not self.authorship.at and (checkout := self.checkout(dataset.name)):
            digests, warnings = checkout.digests(evidence)
        if not dataset.store.exists():
            # A call that is refused, or changes nothing, must not leave an empty dataset behind.
            from .draft import Draft

            trial = Draft(dataset.name, State.empty(), self.now)
            result = decide(trial)
            _check_belonging(trial)
            if not trial.entries:
                return self._with_warnings(result, trial.warnings)
            dataset.store.create(self.now, _without_texts(self.origin(dataset.name)))
        races = count()
        while True:
            result, told, unpublished = self._decide(dataset, decide, digests)
            if not unpublished or self._publish(dataset, unpublished, next(races)):
                if unpublished:
                    self.published = dataset, unpublished[0], digests
                workspace.note_write(dataset)
                return self._with_warnings(result, told + warnings)

    def _decide(
        self, dataset: Dataset, decide: Callable[["Draft"], R], digests: dict[str, str]
    ) -> tuple[R, list[str], list[Stored]]:
        """A dataset's own ledger takes the commit at once. For a shared one it is returned."""
        from .clock_correction import restamp
        from .draft import Draft

        origin = self.origin(dataset.name)
        with self._writing(dataset) as snapshot:
            head, clock = snapshot.head, self.workspace.clock()
            now = writing_time(snapshot.log, head, clock, shared=dataset.store.share.exists())
            draft = Draft(
                dataset.name,
                self.narrowed(dataset.name, snapshot.state),
                now,
                masker=self.masker,
                digests=digests,
                log=snapshot.log,
                occurred_at=min(self.authorship.at or now, now),
            )
            if not self.authorship.at:  # a write that has waited speaks of earlier files
                self.place(draft)
            if self._precondition:
                self._precondition(draft)
            with in_zone((self.authorship.zone or Zone()) if self.authorship.at else None):
                result = decide(draft)
            _check_belonging(draft)
            if not draft.entries:
                return result, draft.warnings, []
            restamp(draft, snapshot.log)
            entries = _not_before(head, draft.entries)
            if any(isinstance(entry.event, FieldsErased) for entry in entries):
                origin = _without_texts(origin)  # they may be the very ones that it erases
            if dataset.store.share.exists():
                sealed = sealing(entries, head, origin, self.authorship.commit)
                return result, draft.warnings, [stored for stored, _ in sealed]
            snapshot.commit(entries, origin)
            return result, draft.warnings, []

    def _publish(self, dataset: Dataset, commit: list[Stored], races: int) -> bool:
        self.in_doubt = commit[0]
        if published := self.workspace.services.publish(self.workspace, dataset, commit, races):
            self.authorship = structs.replace(self.authorship, commit=random_id())
        self.in_doubt = None
        return published

    @contextmanager
    def _writing(self, dataset: Dataset) -> Generator[Snapshot]:
        with ExitStack() as held:
            snapshot: Snapshot | None = None
            while snapshot is None:
                try:
                    snapshot = held.enter_context(dataset.store.writing())
                except ErasureUnfinished:
                    self.workspace.settle(dataset)
            yield snapshot

    def _with_warnings(self, result: R, warnings: list[str]) -> R:
        result.warnings += warnings + self.masker.warnings()
        return result


def _without_texts(origin: Origin) -> Origin:
    return structs.replace(origin, author=origin.author.without_texts())


def _not_before(head: Head, entries: list[Entry]) -> list[Entry]:
    """`recorded_at` never decreases, even when the time that it has reached is a wrong one."""
    if entries[0].recorded_at >= head.recorded_at:
        return entries
    return [structs.replace(entry, recorded_at=head.recorded_at) for entry in entries]


def _check_belonging(draft: "Draft") -> None:
    if not all(belongs(entry.event, draft.dataset) for entry in draft.entries):
        raise InvalidInput("`transcripts` holds only the agents' logs; name another dataset")


def existing_dataset(call: Call, name: str | None) -> Dataset:
    dataset = call.dataset(name)
    if not dataset.store.exists():
        raise NotFound(f"dataset {dataset.name} has no ledger yet; `mnemolog datasets` lists them")
    return dataset
