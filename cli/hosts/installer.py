"""This module plans an install or an uninstall from a host's layout, and then carries it out."""

import os
import shutil
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from ...commands.bootstrap import open_workspace
from ...ledger.errors import InvalidInput, MnemologError, NotFound, StorageFailed
from ...ledger.files import make_private_folder
from ...ledger.settings import config_dir, sandbox_mark
from .catalog import HOSTS, variable
from .content import as_text, author
from .entries import NAME, Entries, Launch, check_syntax, left_alone
from .layouts import HostLayout, layout_of
from .obstacles import HostSettings
from .permissions import Permission, unsafe_to_open
from .plan import Action, InstallPlan, absent_folders, real, remove_empty
from .receipts import (
    Original,
    Receipt,
    former_receipts,
    original,
    read_receipt,
    receipt_of,
    receipt_path,
    receipts_dir,
    restored,
    with_containers,
)
from .status import holding_ours, installed_here, is_hooked, runnable, twice_warning

_MAY_WRITE = "Its sandbox may write the data folder, {}."
_MAY_RUN = "It may run the everyday verbs without asking. `erase` is not among them."


class Options(Struct, frozen=True, kw_only=True):
    project: Path | None = None
    mcp: bool = False
    profile: str | None = None
    permissions: bool | None = None
    """`None` keeps the last choice, which at first is to give them."""
    dry_run: bool = False
    served: tuple[str, ...] = ()
    """The hosts that our plugin serves, which need only the permissions."""


class FileChange(Struct, frozen=True):
    path: str
    action: Action


class HostReport(Struct):
    host: str
    changes: list[FileChange] = []
    permissions: list[str] = []
    """What the host is newly allowed."""
    warnings: list[str] = []
    next_step: str = ""
    error: str | None = None
    """Why `setup` has left this host as it was."""

    def note(self, path: Path, action: Action | None) -> None:
        if action and all(change.path != str(path) for change in self.changes):
            self.changes.append(FileChange(str(path), action))


class InstallReport(Struct, frozen=True):
    hosts: list[HostReport]
    dry_run: bool


def install(names: Iterable[str], options: Options) -> InstallReport:
    installer = _Installer(options.project)
    launch = _this_launch(installer.data_dir, options)
    reports = [installer.install(name, launch, options) for name in names]
    installer.plan.check()
    if not options.dry_run and installer.plan.has_changes:
        try:
            make_private_folder(installer.data_dir)  # a sandbox mounts only what exists
            installer.settings.admit_sandboxes()
        except OSError as error:
            raise StorageFailed(f"cannot write {error.filename} ({error.strerror})") from error
        installer.plan.carry_out()
    return InstallReport(reports, options.dry_run)


def install_where_possible(names: Iterable[str], options: Options) -> InstallReport:
    """Each host is tried alone first, so that one's bad file does not stop the others."""
    launch = _this_launch(open_workspace().data_dir, options)
    able, refused = list[str](), list[HostReport]()
    for name in names:
        trial, host = _Installer(options.project), layout_of(name, options.project)
        try:
            trial.install(name, launch, options)
            trial.plan.check()
            able.append(name)
        except MnemologError as error:
            flags = " --mcp" * options.mcp + " --no-permissions" * (options.permissions is False)
            retry = f"Mend the error, then run `{host.command('install')}{flags}`."
            refused.append(HostReport(name, next_step=retry, error=str(error)))
    return InstallReport(install(able, options).hosts + refused, options.dry_run)


def uninstall(name: str, project: Path | None, *, dry_run: bool) -> InstallReport:
    installer = _Installer(project)
    report = installer.uninstall(layout_of(name, project))
    installer.plan.check()
    if not dry_run:
        installer.plan.carry_out()
        installer.remove_marks()
    if project is None and (left := installed_here(open_workspace(), [name])):
        lines = " and ".join(f"`{host.command('uninstall')}`" for host in left)
        report.next_step = f"It stays installed in this project; to remove that, run {lines}."
    return InstallReport([report], dry_run)


class _Installer:
    def __init__(self, project: Path | None) -> None:
        self.plan = InstallPlan()
        self.project = project
        self.settings = open_workspace().settings
        self.data_dir = self.settings.data_dir

    def install(self, name: str, launch: Launch, options: Options) -> HostReport:
        host, report = layout_of(name, self.project), HostReport(name)
        receipt, files = self._receipt(host, report), dict[Path, str]()
        declined = receipt.declined
        receipt.declined = declined if options.permissions is None else not options.permissions
        if name in options.served:
            report.next_step = "Its plugin is enabled, and brings the skills and the hooks."
        else:
            files = host.files(launch.program, permissions=not receipt.declined)
            self._put_files(files, receipt, report)
            for entries in self._wanted(host, receipt, options.mcp):
                self._add(entries, host, launch, receipt, report)
        for permission in host.permissions(self.data_dir):
            self._grant(permission, host, launch, receipt, report)
        if any(FileChange(str(path), "created") in report.changes for path in host.policy):
            report.permissions.append(_MAY_RUN)
        theirs = HostSettings(self.plan, host)
        report.warnings += [twice_warning(host)] * bool(files and theirs.has_plugin)
        report.warnings += [*theirs.hook_obstacles(), *theirs.command_obstacles(self.data_dir)]
        if report.changes or receipt.declined != declined:
            report.next_step = report.next_step or host.next_step
            receipt.files = set(map(str, files))
            own = (receipt_path(host), sandbox_mark(), self.data_dir / "datasets")
            written = [*own, *files, *(Path(change.path) for change in report.changes)]
            receipt.folders |= set(map(str, self._our_folders(written)))
            self._put_receipt(host, receipt)
        return report

    def uninstall(self, host: HostLayout) -> HostReport:
        report = HostReport(host.name)
        receipt = self._receipt(host, report)
        is_recorded = bool(receipt.files or receipt.originals)
        if not is_recorded and is_hooked(self.plan, host):
            receipt.granted = {each.name: [*each.items] for each in host.permissions(self.data_dir)}
        held = holding_ours(self.plan, _entries(host, receipt))
        for path in dict.fromkeys(entries.path for entries in held):
            self._restore(path, [each for each in held if each.path == path], receipt, report)
        shared = self._files_of_others(host)
        for path in sorted({*host.files(""), *map(Path, receipt.files)}):
            if real(path) not in shared:
                self._put_file(path, None, report)
        self._put_receipt(host, None)
        self.plan.spent_folders |= (
            set(map(Path, receipt.folders)) if is_recorded else _inner_folders(host, report)
        )
        return report

    def remove_marks(self) -> None:
        """They must last for as long as a data folder does that a sandbox could write."""
        if self.data_dir not in self.plan.spent_folders or self.data_dir.exists():
            return
        with suppress(OSError):  # it stops at the first that holds anything
            for folder in (receipts_dir(), self.settings.folder, config_dir(), sandbox_mark()):
                with suppress(FileNotFoundError):
                    folder.rmdir()
        remove_empty(self.plan.spent_folders)

    def _receipt(self, host: HostLayout, report: HostReport) -> Receipt:
        """We never install the server alone, so one without our hooks is the user's."""
        if not (receipt := receipt_of(self.plan, host, self.settings)):
            theirs = [] if is_hooked(self.plan, host) else holding_ours(self.plan, host.servers)
            receipt = Receipt(own_servers={str(each.path) for each in theirs})
        report.warnings += map(left_alone, sorted(receipt.own_servers))
        return receipt

    def _put_receipt(self, host: HostLayout, receipt: Receipt | None) -> None:
        path = receipt_path(host)
        self.plan.write(path, receipt and msgspec.json.encode(receipt, order="sorted"))
        for former in former_receipts(self.settings):
            if former.name == path.name:
                self.plan.write(former, None)

    def _wanted(self, host: HostLayout, receipt: Receipt, mcp: bool) -> Iterator[Entries]:
        """A server that was installed earlier is kept up to date, asked for or not."""
        if host.hooks:
            yield host.hooks
        yield from holding_ours(self.plan, _ours(host, receipt))
        if mcp and not holding_ours(self.plan, host.servers):
            yield next((each for each in host.servers if each.path.exists()), host.servers[-1])

    def _grant(
        self,
        wanted: Permission,
        host: HostLayout,
        launch: Launch,
        receipt: Receipt,
        report: HostReport,
    ) -> None:
        """Takes back what is no longer wanted, too. What the user had listed stays the user's."""
        is_sandbox = wanted != host.verbs
        if receipt.declined or (is_sandbox and not self._may_open(wanted, host, launch, report)):
            wanted = wanted.of()
        granted = receipt.granted.get(wanted.name, [])
        if spent := [item for item in granted if item not in wanted.items]:
            self._restore(wanted.path, [wanted.of(*spent)], receipt, report)
        kept = receipt.granted[wanted.name] = [item for item in granted if item in wanted.items]
        if not wanted.items:
            return
        with self.plan.document(wanted.path) as document:
            new = wanted.absent(document)
        if new:
            self._add(wanted.of(*kept, *new), host, launch, receipt, report)
            kept += new
            report.permissions.append(_MAY_WRITE.format(self.data_dir) if is_sandbox else _MAY_RUN)

    def _may_open(
        self, sandbox: Permission, host: HostLayout, launch: Launch, report: HostReport
    ) -> bool:
        cause = unsafe_to_open(self.data_dir, host.folder, Path(launch.program))
        if cause is None and sandbox.hides:
            with self.plan.document(sandbox.hides) as document:
                users = sandbox.listed(document)
            with self.plan.document(sandbox.path) as document:
                if not sandbox.listed(document) and any(x not in sandbox.items for x in users):
                    if str(self.data_dir) in users:
                        return False
                    cause = f"a list in the project would hide {sandbox.name} in {sandbox.hides}"
        if cause:
            report.warnings.append(f"the sandbox is not let into the data folder, as {cause}")
        return cause is None

    def _add(
        self,
        entries: Entries,
        host: HostLayout,
        launch: Launch,
        receipt: Receipt,
        report: HostReport,
    ) -> None:
        path = entries.path
        neighbours = _entries(host, receipt)
        with self.plan.document(path) as document:
            entries.containers(document)
            report.warnings += check_syntax(entries, document)
            before = receipt.originals.get(str(path))
            if not any(each.places(document) for each in neighbours if each.path == path):
                text = None if self.plan.read(path) is None else self.plan.text(path)
                before = original(text, document)
            if before:
                receipt.originals[str(path)] = with_containers(before, document, entries)
            report.warnings.extend(entries.add(document, launch))
        report.note(path, self.plan.write(path, document.text.encode()))

    def _restore(
        self, path: Path, held: list[Entries], receipt: Receipt, report: HostReport
    ) -> None:
        before = receipt.originals.get(str(path))
        with self.plan.document(path) as document:
            text = restored(document, held, before or Original())
        if text is None and not before and path.is_symlink():
            text = document.text  # the user made the link, so most likely the file too
        report.note(path, self.plan.write(path, None if text is None else text.encode()))

    def _put_files(self, files: dict[Path, str], receipt: Receipt, report: HostReport) -> None:
        for path, text in files.items():
            self._put_file(path, text, report)
        for path in sorted(set(map(Path, receipt.files)) - files.keys()):  # an earlier install's
            self._put_file(path, None, report)

    def _put_file(self, path: Path, text: str | None, report: HostReport) -> None:
        """None removes the file."""
        present = self.plan.read(path)
        if present is None or author(present) == "us":
            if present is None or as_text(present) != text:
                report.note(path, self.plan.write(path, None if text is None else text.encode()))
        elif author(present) == "edited":
            fix = "" if text is None else "; delete it to get ours"
            report.warnings.append(f"{path} has your edits and was left alone{fix}")
        elif text is not None:
            report.warnings.append(f"{path} is not ours and was left alone; move it to get ours")

    def _our_folders(self, paths: list[Path]) -> set[Path]:
        """Those to be made now, and those made for another host: the last to go removes them."""
        planned = (receipt_path(layout_of(name, self.project)) for name in HOSTS)
        files = (*receipts_dir().glob("*.json"), *planned, *former_receipts(self.settings))
        receipts = (read_receipt(self.plan, path) for path in files)
        made = {Path(folder) for receipt in receipts if receipt for folder in receipt.folders}
        used = {folder for path in paths for folder in real(path).parents}
        return absent_folders(paths) | (made & used)

    def _files_of_others(self, host: HostLayout) -> set[Path]:
        others = (layout_of(name, self.project) for name in HOSTS if name != host.name)
        installed = (other for other in others if is_hooked(self.plan, other))
        return {real(path) for other in installed for path in other.files("")}


def _ours(host: HostLayout, receipt: Receipt) -> list[Entries]:
    return [each for each in host.servers if str(each.path) not in receipt.own_servers]


def _entries(host: HostLayout, receipt: Receipt) -> list[Entries]:
    """Everything of ours that the host's own files may hold."""
    lists = filter(None, (host.sandbox, host.verbs))
    granted = (each.of(*items) for each in lists if (items := receipt.granted.get(each.name)))
    return [*filter(None, [host.hooks]), *_ours(host, receipt), *granted]


def _inner_folders(host: HostLayout, report: HostReport) -> set[Path]:
    """With no receipt, the host's own folder is taken to be the user's."""
    folders = {folder for change in report.changes for folder in Path(change.path).parents}
    return {each for each in folders if {host.folder, host.skills.parent} & set(each.parents)}


def this_program() -> str:
    """A link is not followed: pipx and Homebrew keep theirs in place across upgrades."""
    candidates = (sys.argv[0], f"{sysconfig.get_path('scripts')}/{NAME}", shutil.which(NAME) or "")
    program = next((each for each in candidates if Path(each).name == NAME and runnable(each)), "")
    if not program:
        raise NotFound(f"there is no `{NAME}` program for the hosts to run; install the package")
    return str(Path(program).absolute())


def _this_launch(data_dir: Path, options: Options) -> Launch:
    environment: dict[str, str] = {}
    for name in ("MNEMOLOG_DATA_DIR", "MNEMOLOG_CONFIG_DIR"):
        if folder := variable(name):
            environment[name] = str(folder)
    if model := os.environ.get("MNEMOLOG_MODEL"):
        environment["MNEMOLOG_MODEL"] = model
    folders = {"MNEMOLOG_DATA_DIR": str(data_dir), "MNEMOLOG_CONFIG_DIR": str(config_dir())}
    launch = Launch(this_program(), environment, folders, options.profile)
    for text in (launch.program, *environment.values(), *folders.values()):
        if any("\ud800" <= character <= "\udfff" for character in text):
            raise InvalidInput(f"{text} is not UTF-8, as a host's settings must be; rename it")
    return launch
