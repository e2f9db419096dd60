"""An update records what is new in a checkout. It commits in batches, so a kill loses little."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

from msgspec import structs

from ...ledger.events import ERASED, FileCommitted, Id
from ...ledger.read_only import ReadOnly, raising_read_only
from ...ledger.record import Author
from ...projections.checkouts import derived_id, holdings_of
from ...projections.graph import rows
from ...projections.graph.rows import FileVersion
from ...projections.state import State
from ...projections.tables.holdings import WHOLE_LEDGER, Epoch
from ..project.git import OutOfTime
from ..project.stamps import is_settled
from ..runtime.call import Authorship, Call
from ..runtime.draft import Draft
from ..runtime.followed_checkout import FOLDER, FOLLOWING, FollowedCheckout
from ..runtime.hook_workspace import Postponed
from ..runtime.results import Result
from ..runtime.workspace import Dataset, Workspace
from .folder import Malformed, listing_of, read_file
from .git_authors import Committed, GitAuthors
from .manifest import Manifest, save
from .memory_file import parse, text_of
from .recording import Recorder, Version, record_checkout, state_id

BATCH_FILES = 1_000
BATCH_ITEMS_MAX = 10_000
"""An item of a list makes two events at most, so a batch stays within a commit's limit."""
JOURNAL_ENTRIES_MAX = 500
PROBLEMS_TOLD_MAX = 3
GIT_SECONDS = 30.0
GIT_SECONDS_IN_A_HOOK = 0.5

_UNREAD = "-"


def record(workspace: Workspace, dataset: Dataset, decide: Callable[[Draft], object]) -> None:
    """Commits what has been seen in the files. The caller is not its author, nor is the branch."""

    def decided(draft: Draft) -> Result:
        decide(draft)
        return Result(seq=draft.seq)

    with raising_read_only():
        origin = structs.replace(workspace.origin, author=Author())
        call = Call(workspace, authorship=Authorship(origin=origin), current=[dataset.name])
        call.narrows = False
        call.write(dataset.name, decided)


class Update:
    def __init__(
        self,
        workspace: Workspace,
        dataset: Dataset,
        top: Path,
        known: Manifest,
        files_max: int | None,
    ) -> None:
        self._workspace, self._dataset, self._top = workspace, dataset, top
        self._known, self._files_max = known, files_max
        self._listing = listing_of(top)
        self._files = self._listing.files()
        self._problems = [*self._listing.problems]
        self._contents: dict[str, bytes] = {}
        self._digests: dict[str, Id] = {}
        self._held: dict[Id, str] = {}
        """Each version that is in the ledger and in the checkout has its path here."""
        self._new: dict[Id, str] = {}
        self._uncommitted = list[FileVersion]()
        self._states = set[Id]()
        self._epoch: Epoch = ()
        self._holdings = WHOLE_LEDGER
        self._at = workspace.clock()

    def run(self, path: Path, head: str | None) -> FollowedCheckout:
        self._digest_files()
        self._reading(self._compare)
        try:
            self._record(asks_git=head != self._known.head)
        except ReadOnly:
            self._reading(self._work_out_holdings)
            unread = f"the data folder is read-only, so new files in {FOLDER}/ are not read"
            return self._checkout([unread] * bool(self._new))
        if self._holdings.epoch:
            with suppress(OSError):
                (self._dataset.store.folder / FOLLOWING).touch(0o600)
        checkout = self._checkout([])
        digests = " ".join(self._digests.get(each, _UNREAD) for each in self._files)
        save(path, Manifest(self._listing, digests, checkout, head))
        return checkout

    def _reading(self, work: Callable[[State], None]) -> None:
        if not self._dataset.store.exists():
            return work(State.empty())
        with self._dataset.store.reading() as snapshot:
            return work(snapshot.state)

    def _check_time(self, files: int) -> None:
        if self._files_max is not None and files > self._files_max:
            raise Postponed(self._dataset.name)

    def _digest_files(self) -> None:
        known = self._known
        ctimes = known.listing.files()
        digests = dict(zip(ctimes, known.digests.split(), strict=False))
        self._check_time(sum(ctimes.get(path) != ctime for path, ctime in self._files.items()))
        for path, ctime in self._files.items():
            same = ctimes.get(path) == ctime and is_settled(ctime, known.listing.seen_at)
            if same and digests.get(path, _UNREAD) != _UNREAD:
                self._digests[path] = digests[path]
                continue
            try:
                self._digests[path] = derived_id(path, text_of(self._content(path)).strip())
            except Malformed as error:
                self._problems.append(error.at(path))

    def _content(self, path: str) -> bytes:
        if path not in self._contents:
            self._contents[path] = read_file(self._top, path)
        return self._contents[path]

    def _compare(self, state: State) -> None:
        graph, ever = state.graph, state.at(state.seq, below_floor=True).graph
        for path, id in self._digests.items():
            while (row := ever.row(id, FileVersion)) and row.retired and row.path != ERASED:
                id = derived_id(id, "again")
            if row and row.seq > graph.floor:
                self._held[id] = path
            elif not (row and row.path == ERASED):  # what has been erased does not come back
                self._new[id] = path
        self._epoch = graph.epoch()
        self._states = {id for _, id in graph.links(rows.ALL_CHECKOUTS)}
        every = [*graph.rows(FileVersion, rows.ALL_FILES)]
        committed = {each.memory for each in every if each.commit}
        self._uncommitted = [
            each
            for each in every
            if not each.commit
            and (each.id in self._held or (each.originals and each.memory not in committed))
        ]

    @cached_property
    def _authors(self) -> GitAuthors | None:
        hurried = self._files_max is not None
        try:
            return GitAuthors(self._top, GIT_SECONDS_IN_A_HOOK if hurried else GIT_SECONDS)
        except OutOfTime:
            if hurried:
                raise Postponed(self._dataset.name) from None
            return None

    def _committed(self, path: str) -> Committed | None:
        with suppress(Malformed):
            return self._authors and self._authors.of_content(path, self._content(path))
        return None

    def _versions(self) -> Iterator[Version]:
        for id, path in self._new.items():
            try:
                file = parse(text_of(self._content(path)))
            except Malformed as error:
                self._problems.append(error.at(path))
            else:
                yield Version(id, path, file, *self._committed(path) or ())

    def _record(self, *, asks_git: bool) -> None:
        most = None if self._files_max is None else self._files_max + 1
        versions = [*islice(self._versions(), most)]
        self._check_time(len(versions))
        self._new = {each.id: each.path for each in versions}
        held = {*self._held, *self._new}
        changed = held != {*self._known.checkout.versions.split()}
        commits = [*self._commits()] if asks_git or changed else []
        if not (versions or commits) and state_id(held) in self._states:
            same = not changed and self._known.checkout.holdings.epoch == self._epoch
            self._holdings = self._known.checkout.holdings
            if not same:
                self._reading(self._work_out_holdings)
            return
        *earlier, last = _batches(versions)
        for done, batch in enumerate(earlier):
            self._workspace.progress(f"Reading {FOLDER}", done, len(earlier) + 1)
            record(self._workspace, self._dataset, partial(_record_versions, versions=batch))

        def finish(draft: Draft) -> None:
            _record_versions(draft, last)
            for event in commits:
                if (row := draft.graph.row(event.id, FileVersion)) and not row.commit:
                    draft.emit(event)
            journal = self._known.checkout.journal
            self._holdings = record_checkout(draft, held, journal[-1][1] if journal else None)
            self._at = draft.now

        record(self._workspace, self._dataset, finish)
        self._held |= self._new

    def _commits(self) -> Iterator[FileCommitted]:
        """A file may have been committed, and have gone again, with no call in between."""
        for each in self._uncommitted:
            if path := self._held.get(each.id):
                found = self._committed(path)
            else:
                found = self._authors and self._authors.of_path(each.path)
            if found:
                yield FileCommitted(id=each.id, commit=found.commit, author=found.author)

    def _work_out_holdings(self, state: State) -> None:
        self._holdings = holdings_of(state, self._held)

    def _checkout(self, warnings: list[str]) -> FollowedCheckout:
        journal, id = [*self._known.checkout.journal], state_id(self._held)
        if not journal or journal[-1][1] != id:
            journal.append((self._at, id))
        problems = [f"skipped {each}" for each in sorted(self._problems)[:PROBLEMS_TOLD_MAX]]
        if more := len(self._problems) - len(problems):
            problems.append(f"skipped {more:,} more; `mnemolog publish --check` lists them")
        return FollowedCheckout(
            " ".join(self._held),
            "\n".join(self._held.values()),
            self._holdings,
            journal[-JOURNAL_ENTRIES_MAX:],
            warnings + problems,
        )


def _batches(versions: list[Version]) -> list[list[Version]]:
    batches, items = [list[Version]()], 0
    for each in versions:
        if len(batches[-1]) == BATCH_FILES or items > BATCH_ITEMS_MAX:
            batches.append([])
            items = 0
        batches[-1].append(each)
        file = each.file
        items += len(file.about) + len(file.also) + len(file.evidence) + len(file.cues())
    return batches


def _record_versions(draft: Draft, versions: list[Version]) -> None:
    recorder = Recorder(draft)
    for each in versions:
        if not draft.graph.row(each.id, FileVersion):  # another process may have been first
            recorder.record(each)
