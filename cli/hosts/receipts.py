"""A receipt records what an install found, so that uninstall can put it back.

A receipt holds no setting of the user's, since those may be secrets. Without one, uninstall takes
whatever it leaves empty to be ours.
"""

from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from ...ledger.settings import Settings, config_dir
from .config_files.document import Document, Keys, lookup, squeezed
from .content import digest
from .entries import Entries
from .layouts import HostLayout
from .plan import InstallPlan, real


class Original(Struct, frozen=True):
    """An original describes a configuration file as it was before our entries went in."""

    digest: str | None = None
    """None if there was no file."""
    empty_text: str | None = None
    """The whole text, if it set nothing."""
    containers: dict[str, str] = {}
    """Those that were there already, and the spelling of the empty ones."""


class Receipt(Struct):
    originals: dict[str, Original] = {}
    files: set[str] = set()
    folders: set[str] = set()
    """Those that we made."""
    own_servers: set[str] = set()
    """Files in which the user had declared the server, just as we would have."""
    granted: dict[str, list[str]] = {}
    """The items that we added to each list of permissions."""
    declined: bool = False
    """The user wants no permissions."""


def receipts_dir() -> Path:
    return config_dir() / "hosts"


def receipt_path(host: HostLayout) -> Path:
    return receipts_dir() / f"{host.name}-{digest(str(real(host.folder)))}.json"


def former_receipts(settings: Settings) -> list[Path]:
    """0.1.0 kept them in the data folder."""
    return [*filter(settings.predates_sandboxes, settings.data_dir.glob("hosts/*.json"))]


def receipt_of(plan: InstallPlan, host: HostLayout, settings: Settings) -> Receipt | None:
    path = receipt_path(host)
    paths = (path, *(each for each in former_receipts(settings) if each.name == path.name))
    return next(filter(None, (read_receipt(plan, each) for each in paths)), None)


def read_receipt(plan: InstallPlan, path: Path) -> Receipt | None:
    try:
        return msgspec.json.decode(plan.read(path) or b"", type=Receipt)
    except msgspec.DecodeError:
        return None


def original(text: str | None, document: Document) -> Original:
    if text is None:
        return Original()
    return Original(digest(text), None if document.value else text)


def with_containers(before: Original, document: Document, entries: Entries) -> Original:
    """Notes the containers that hold nothing of ours yet, since an upgrade may need more."""
    ours = entries.places(document)
    containers = {
        _name(keys): "" if value else document.source(keys)
        for keys in entries.containers(document)
        if (value := lookup(document.value, keys)) is not None
        and not any(each[: len(keys)] == keys for each in ours)
    }
    return structs.replace(before, containers=before.containers | containers)


def restored(document: Document, held: Sequence[Entries], before: Original) -> str | None:
    """The text without our entries, or None if the file was ours alone."""
    for entries in reversed(held):
        entries.remove(document)
        for keys in reversed(entries.containers(document)):
            if lookup(document.value, keys) in ({}, []):
                document.tidy(keys, before.containers.get(_name(keys)))
    text = document.text
    if digest(text) == before.digest:
        return text
    for key in {key for entries in held for key in entries.required} & document.value.keys():
        document.remove((key,))
    if digest(document.text) == before.digest:
        return document.text
    if _comments(document.text) == _comments(before.empty_text or "") and not document.value:
        return before.empty_text if before.digest is None or before.empty_text is not None else text
    return text


def _comments(empty_document: str) -> str:
    return squeezed(empty_document).replace("{", "").replace("}", "")


def _name(keys: Keys) -> str:
    return ".".join(map(str, keys))
