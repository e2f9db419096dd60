"""This module plans an install or an uninstall from a host's layout, and then carries it out."""

import os
import shutil
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from ...commands.bootstrap import open_workspace
from ...ledger.errors import InvalidInput, MnemologError, NotFound
from ...ledger.files import make_private_folder
from .catalog import HOSTS
from .content import as_text, author
from .entries import NAME, Entries, Launch, check_syntax, left_alone
from .layouts import HostLayout, layout_of
from .plan import Action, InstallPlan, absent_folders, real
from .receipts import (
    Original,
    Receipt,
    original,
    read_receipt,
    receipt_path,
    restored,
    with_containers,
)
from .status import (
    holding_ours,
    installed_here,
    is_hooked,
    plugin_warnings,
    runnable,
    silence_warnings,
)


class FileChange(Struct, frozen=True):
    path: str
    action: Action


class HostReport(Struct):
    host: str
    changes: list[FileChange] = []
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


def install(
    names: Iterable[str], project: Path | None, *, mcp: bool, dry_run: bool
) -> InstallReport:
    installer, launch = _Installer(project), _this_launch()
    reports = [installer.install(layout_of(name, project), launch, mcp) for name in names]
    installer.plan.check()
    if not dry_run and any(report.changes for report in reports):
        make_private_folder(installer.data_dir)
        installer.plan.carry_out()
    return InstallReport(reports, dry_run)


def install_where_possible(
    names: Iterable[str], project: Path | None, *, mcp: bool, dry_run: bool
) -> InstallReport:
    """Each host is tried alone first, so that one's bad file does not stop the others."""
    launch, able, refused = _this_launch(), list[str](), list[HostReport]()
    for name in names:
        trial, host = _Installer(project), layout_of(name, project)
        try:
            trial.install(host, launch, mcp)
            trial.plan.check()
            able.append(name)
        except MnemologError as error:
            retry = f"Mend the error, then run `{host.command('install')}{' --mcp' * mcp}`."
            refused.append(HostReport(name, next_step=retry, error=str(error)))
    return InstallReport(install(able, project, mcp=mcp, dry_run=dry_run).hosts + refused, dry_run)


def uninstall(name: str, project: Path | None, *, dry_run: bool) -> InstallReport:
    installer = _Installer(project)
    report = installer.uninstall(layout_of(name, project))
    installer.plan.check()
    if not dry_run:
        installer.plan.carry_out()
    if project is None and (left := installed_here(open_workspace(), [name])):
        lines = " and ".join(f"`{host.command('uninstall')}`" for host in left)
        report.next_step = f"It stays installed in this project; to remove that, run {lines}."
    return InstallReport([report], dry_run)


class _Installer:
    def __init__(self, project: Path | None) -> None:
        self.plan = InstallPlan()
        self.project = project
        self.data_dir = open_workspace().data_dir

    def install(self, host: HostLayout, launch: Launch, mcp: bool) -> HostReport:
        report = HostReport(host.name, warnings=plugin_warnings(self.plan, host))
        report.warnings += silence_warnings(self.plan, host)
        receipt = self._receipt(host, report)
        files = host.files(launch.program)
        for path, text in files.items():
            self._put_file(path, text, report)
        for path in sorted(set(map(Path, receipt.files)) - files.keys()):  # an earlier release's
            self._put_file(path, None, report)
        for entries in self._wanted(host, receipt, mcp):
            self._add(entries, host, launch, receipt, report)
        if report.changes:
            report.next_step = host.next_step
            receipt.files = set(map(str, files))
            receipt_file = receipt_path(self.data_dir, host)
            written = [receipt_file, *files, *(Path(change.path) for change in report.changes)]
            receipt.folders |= set(map(str, self._our_folders(written)))
            self.plan.write(receipt_file, msgspec.json.encode(receipt, order="sorted"))
        return report

    def uninstall(self, host: HostLayout) -> HostReport:
        report = HostReport(host.name)
        receipt = self._receipt(host, report)
        held = holding_ours(self.plan, [host.hooks, *_ours(host, receipt)])
        for path in dict.fromkeys(entries.path for entries in held):
            self._restore(path, [each for each in held if each.path == path], receipt, report)
        shared = self._files_of_others(host)
        for path in sorted({*host.files(""), *map(Path, receipt.files)}):
            if real(path) not in shared:
                self._put_file(path, None, report)
        self.plan.write(receipt_path(self.data_dir, host), None)
        self.plan.spent_folders |= (
            set(map(Path, receipt.folders)) if receipt.files else _inner_folders(host, report)
        )
        return report

    def _receipt(self, host: HostLayout, report: HostReport) -> Receipt:
        """We never install the server alone, so one without our hooks is the user's."""
        if not (receipt := read_receipt(self.plan, receipt_path(self.data_dir, host))):
            theirs = [] if is_hooked(self.plan, host) else holding_ours(self.plan, host.servers)
            receipt = Receipt(own_servers={str(each.path) for each in theirs})
        report.warnings += map(left_alone, sorted(receipt.own_servers))
        return receipt

    def _wanted(self, host: HostLayout, receipt: Receipt, mcp: bool) -> Iterator[Entries]:
        """A server that was installed earlier is kept up to date, asked for or not."""
        if host.hooks:
            yield host.hooks
        yield from holding_ours(self.plan, _ours(host, receipt))
        if mcp and not holding_ours(self.plan, host.servers):
            yield next((each for each in host.servers if each.path.exists()), host.servers[-1])

    def _add(
        self,
        entries: Entries,
        host: HostLayout,
        launch: Launch,
        receipt: Receipt,
        report: HostReport,
    ) -> None:
        path = entries.path
        neighbours = (each for each in [host.hooks, *_ours(host, receipt)] if each)
        with self.plan.document(path) as document:
            entries.containers(document)
            report.warnings += check_syntax(entries, document)
            before = receipt.originals.get(str(path))
            if not any(each.found(document) for each in neighbours if each.path == path):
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
        receipts = (read_receipt(self.plan, path) for path in self.data_dir.glob("hosts/*.json"))
        made = {Path(folder) for receipt in receipts if receipt for folder in receipt.folders}
        used = {folder for path in paths for folder in real(path).parents}
        return absent_folders(paths) | (made & used)

    def _files_of_others(self, host: HostLayout) -> set[Path]:
        others = (layout_of(name, self.project) for name in HOSTS if name != host.name)
        installed = (other for other in others if is_hooked(self.plan, other))
        return {real(path) for other in installed for path in other.files("")}


def _ours(host: HostLayout, receipt: Receipt) -> list[Entries]:
    return [each for each in host.servers if str(each.path) not in receipt.own_servers]


def _inner_folders(host: HostLayout, report: HostReport) -> set[Path]:
    """With no receipt, the host's own folder is taken to be the user's."""
    folders = {folder for change in report.changes for folder in Path(change.path).parents}
    return {each for each in folders if {host.folder, host.skills.parent} & set(each.parents)}


def _this_launch() -> Launch:
    """A link is not followed: pipx and Homebrew keep theirs in place across upgrades."""
    candidates = (sys.argv[0], f"{sysconfig.get_path('scripts')}/{NAME}", shutil.which(NAME) or "")
    program = next((each for each in candidates if Path(each).name == NAME and runnable(each)), "")
    if not program:
        raise NotFound(f"there is no `{NAME}` program for the hosts to run; install the package")
    environment: dict[str, str] = {}
    if data_dir := os.environ.get("MNEMOLOG_DATA_DIR"):
        environment["MNEMOLOG_DATA_DIR"] = str(Path(data_dir).expanduser().absolute())
    if model := os.environ.get("MNEMOLOG_MODEL"):
        environment["MNEMOLOG_MODEL"] = model
    launch = Launch(str(Path(program).absolute()), environment)
    for text in (launch.program, *environment.values()):
        if any("\ud800" <= character <= "\udfff" for character in text):
            raise InvalidInput(f"{text} is not UTF-8, as a host's settings must be; rename it")
    return launch
