"""A receipt records what an install found, so that uninstall can put it back.

A receipt holds no setting of the user's, since those may be secrets. Without one, uninstall takes
whatever it leaves empty to be ours.
"""

from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import Struct, structs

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


def receipt_path(data_dir: Path, host: HostLayout) -> Path:
    return data_dir / "hosts" / f"{host.name}-{digest(str(real(host.folder)))}.json"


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
    ours = [found.keys for found in entries.found(document)]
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
