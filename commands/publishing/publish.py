"""The `publish` operation writes memories to the working tree. It never commits."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from msgspec import structs

from ...ledger.errors import InvalidInput
from ...ledger.events import FileRetired, Id
from ...ledger.secrets import Masker
from ...projections.graph import rows
from ...projections.graph.rows import Fact, FileVersion
from ..graph.ontology.types import custom_type, lineage
from ..graph.rows import held_until
from ..runtime.call import Call, Reading
from ..runtime.draft import Draft
from ..runtime.followed_checkout import FOLDER, FollowedCheckout
from ..runtime.operation import Name, Operation, WideRead
from ..runtime.results import DatasetResult, Item, excerpt
from ..runtime.workspace import Dataset
from .description import TRANSCRIPT_POINTER, declaration, describe, without_erased
from .folder import ENTRIES_MAX, FILE_BYTES_MAX, Malformed, read_file, write_files
from .follow import SHARED
from .memory_file import Kind, MemoryFile, parse, text_of
from .selection import by_id, everything, of_entity
from .status import PENDING, Publication, Status, status_of
from .update import record


class PublishableRow(Item, kw_only=True):
    id: str
    kind: Kind
    text: str
    status: Status
    path: str | None = None


class Publishable(DatasetResult, kw_only=True):
    pending: list[PublishableRow]
    private: list[PublishableRow]
    published: int
    """So many files are as memory has them."""


class FileRow(Item, kw_only=True):
    path: str
    change: Literal["added", "changed", "removed"]


class FilesWritten(DatasetResult, kw_only=True):
    files: list[FileRow]
    unchanged: int = 0


class ListPublishable(WideRead[Publishable], frozen=True, kw_only=True):
    """List the changes that wait for `publish`, and the private memories that could go."""

    tool = "list_publishable"
    over_mcp = False

    def run(self, call: Call) -> Publishable:
        with call.reading(project_dataset(call).name) as view:
            found = _statuses(view, [*_held_ids(call, view), *everything(view)])
            waiting = {id: each for id, each in found.items() if each.status != "published"}
            listed = [row for id, each in waiting.items() if (row := _row(view, id, each))]
            return Publishable(
                dataset=view.dataset,
                seq=view.seq,
                pending=[row for row in listed if row.status in PENDING],
                private=[row for row in listed if row.status == "private"],
                published=len(found) - len(waiting),
            )


class Publish(Operation[FilesWritten], frozen=True, kw_only=True):
    """Write memories to `.mnemolog/` in the working tree, to be committed and reviewed: by `ids`,
    those about an `entity`, the `pending` changes to published ones, or `all`."""

    tool = "publish"
    over_mcp = False

    ids: Sequence[Name] = ()
    entity: Name | None = None
    pending: bool = False
    all: bool = False

    def run(self, call: Call) -> FilesWritten:
        if not (self.ids or self.entity or self.pending or self.all):
            raise InvalidInput("say what to publish: ids, entity, pending or all")
        workspace, dataset = call.workspace, project_dataset(call)
        with call.reading(dataset.name) as view:
            plan = _Plan(view, workspace.working_tree, _held(call, view))
            for id, each in _statuses(view, [by_id(view, each) for each in self.ids]).items():
                plan.add(id, each)
            for id, each in self._swept(call, view).items():
                try:
                    plan.add(id, each)
                except InvalidInput as refusal:
                    plan.warnings.append(str(refusal))
        files = plan.write()
        if plan.retired:
            record(workspace, dataset, plan.retire)
        call.checkouts[dataset.name] = workspace.follow_checkout(dataset)
        return FilesWritten(
            dataset=dataset.name,
            seq=dataset.store.head().seq if dataset.store.exists() else 0,
            files=files,
            unchanged=plan.unchanged,
            warnings=plan.warnings,
        )

    def _swept(self, call: Call, view: Reading) -> dict[Id, Publication]:
        found = _statuses(view, of_entity(view, self.entity)) if self.entity else {}
        if self.all or self.pending:
            every = _statuses(view, [*_held_ids(call, view), *everything(view)])
            found |= {id: each for id, each in every.items() if self.all or each.status in PENDING}
        return {id: each for id, each in found.items() if each.version or describe(view, id)}


def project_dataset(call: Call) -> Dataset:
    workspace = call.workspace
    if workspace.default_dataset != workspace.project_dataset:
        raise InvalidInput("only the project's own dataset can be published; name no other")
    if Path.home().resolve().is_relative_to(workspace.working_tree):
        raise InvalidInput(f"{workspace.working_tree} is no project; run this in a repository")
    dataset = call.dataset()
    if dataset.store.share.exists():
        raise InvalidInput(f"{SHARED}; `mnemolog unshare` ends the sharing")
    return dataset


def _held(call: Call, view: Reading) -> dict[str, FileVersion]:
    """Returns the version of each file that the checkout holds, by its path."""
    checkout = call.checkouts.get(view.dataset) or FollowedCheckout()
    versions = (view.graph.row(id, FileVersion) for id in checkout.versions.split())
    found = zip(checkout.paths.split("\n"), versions, strict=False)
    return {path: version for path, version in found if version}


def _held_ids(call: Call, view: Reading) -> list[Id]:
    return [view.graph.stand_in(each.subjects[0]) for each in _held(call, view).values()]


def _statuses(view: Reading, ids: Sequence[Id]) -> dict[Id, Publication]:
    return {id: status_of(view, id) for id in dict.fromkeys(ids)}


def _row(view: Reading, id: Id, found: Publication) -> PublishableRow | None:
    version, file = found.version, describe(view, id)
    if version and not file:
        file = describe(view.earlier(version.seq), id)
    row = view.state.row(id)
    if not (row and (file or version)):
        return None
    return PublishableRow(
        id=str(row.seq) if file and file.kind == "rule" else id,
        kind=file.kind if file else "note",
        text=excerpt(file.heading()) if file else "",
        status=found.status,
        path=version and version.path,
    )


class _Plan:
    """A plan gathers every file before one is written, so that a refusal leaves none."""

    def __init__(self, view: Reading, top: Path, held: dict[str, FileVersion]) -> None:
        self._view, self._top = view, top
        self._paths = {version.id: path for path, version in held.items()}
        self._twins = defaultdict[Id, list[FileVersion]](list)
        for each in held.values():
            self._twins[view.graph.stand_in(each.subjects[0])].append(each)
        self._contents: dict[str, bytes | None] = {}
        self._done = set[str]()
        self.retired = list[Id]()
        self.unchanged = 0
        self.warnings = list[str]()

    def add(self, id: Id, found: Publication) -> None:
        if id in self._done:
            return
        self._done.add(id)
        version = found.version
        if found.status == "published":
            self.unchanged += 1
        elif version and found.status == "forgotten":
            for each in self._twins[id]:
                self._contents[self._paths[each.id]] = None
                self.retired.append(each.id)
        else:
            file = self._changed(version, found) if version else self._new(id)
            replaces = (*file.replaces, *(each.memory for each in found.replaces))
            file = structs.replace(file, replaces=tuple(dict.fromkeys(replaces)))
            path = self._paths[version.id] if version else file.new_path()
            self._contents[path] = _checked(id, file)
            self._add_vocabulary(file)
            for twin in self._twins[id]:  # or it would show what the memory said before
                self._contents.setdefault(self._paths[twin.id], None)
                self.retired.append(twin.id)
            self.retired += (each.id for each in found.replaces if self._is_only_superseded(each))

    def _is_only_superseded(self, version: FileVersion) -> bool:
        """Its successor's file now says so, and must be able to take that back."""
        fact = self._view.graph.row(version.subjects[0], Fact)
        return bool(fact and fact.override and not status_of(self._view, fact.id).changes)

    def _changed(self, version: FileVersion, found: Publication) -> MemoryFile:
        path = self._paths[version.id]
        try:
            return structs.replace(parse(text_of(read_file(self._top, path))), **found.changes)
        except Malformed as error:
            raise InvalidInput(str(error.at(path))) from None

    def _new(self, id: Id) -> MemoryFile:
        view, graph = self._view, self._view.graph
        if (file := describe(view, id)) is None:
            raise InvalidInput(
                f"{id} cannot be published; only facts between entities, notes, observations, "
                "rules and lessons can, unless they have been forgotten"
            )
        if withdrawn := graph.first(FileVersion, rows.FILES_BY_SUBJECT, id):
            file = structs.replace(file, id=withdrawn.memory)
        edge = graph.edge(id)
        if edge and (standing := graph.standing(edge, view.valid)).status == "superseded":
            file = structs.replace(file, valid_to=held_until(edge.fact, standing.span) or "")
        return without_erased(file)

    def _add_vocabulary(self, file: MemoryFile) -> None:
        graph = self._view.graph
        for name in (name for each in file.mentions() for name in lineage(graph, each.type)):
            if own := custom_type(graph, name):
                self.add(own.id, status_of(self._view, own.id))
        if file.relation not in self._done and (needed := declaration(self._view, file.relation)):
            self._done.add(file.relation)
            declared = graph.rows(rows.Declaration, rows.ALL_DECLARATIONS)
            alike = (
                each for each in declared if (each.name, each.per) == (needed.name, needed.one_per)
            )
            if not any(graph.file_of(each.id) for each in alike):
                self._contents[needed.new_path()] = needed.encode()

    def write(self) -> list[FileRow]:
        files = [*self._differences()]
        if len(self._paths) + sum(each.change == "added" for each in files) > ENTRIES_MAX - 100:
            raise InvalidInput(f"{FOLDER}/ holds {ENTRIES_MAX:,} files at most; publish fewer")
        write_files(self._top, {each.path: self._contents[each.path] for each in files})
        return files

    def _differences(self) -> Iterator[FileRow]:
        for path, content in sorted(self._contents.items()):
            try:
                before = read_file(self._top, path)
            except Malformed:
                before = None
            if before != content:
                change = "removed" if content is None else "added" if before is None else "changed"
                yield FileRow(path=path, change=change)

    def retire(self, draft: Draft) -> None:
        for id in dict.fromkeys(self.retired):
            draft.emit(FileRetired(id=id))


def _checked(id: Id, file: MemoryFile) -> bytes:
    content, masker = file.encode(), Masker()
    text = content.decode()
    try:
        if masker.text(text) != text:
            kinds = ", ".join(masker.found)
            raise Malformed(
                f"it looks like a secret ({kinds}); `mnemolog erase --secrets` masks it"
            )
        if TRANSCRIPT_POINTER in text:
            raise Malformed("it points into a transcript; remember it without the pointer")
        if len(content) > FILE_BYTES_MAX:
            raise Malformed(f"its file would have over {FILE_BYTES_MAX >> 10} KiB; split it")
        parse(text_of(content))
    except Malformed as error:
        raise InvalidInput(f"{id} is not published: {error}") from None
    return content
