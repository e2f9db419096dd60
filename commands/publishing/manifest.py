"""A manifest keeps what was last read from one checkout. It is safe to delete."""

import os
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

import msgspec
from msgspec import Struct

from ...ledger.disposable import Disposable, make_room
from ...ledger.files import write_atomically
from ..runtime.followed_checkout import FollowedCheckout
from ..runtime.workspace import Dataset, Workspace
from .folder import Listing

MANIFESTS_MAX = 200


class Manifest(Struct, frozen=True, tag="manifest.v1"):
    listing: Listing = msgspec.field(default_factory=Listing)
    digests: str = ""
    """Each file of the listing has its digest here, or a dash, with spaces between them."""
    checkout: FollowedCheckout = FollowedCheckout()
    head: str | None = None
    """This is git's HEAD when it was last asked for authors."""


def manifest_path(workspace: Workspace, dataset: Dataset, top: Path) -> Path:
    name = blake2b(os.fsencode(f"{dataset.name}\0{top}"), digest_size=8).hexdigest()
    return workspace.data_dir / Disposable.CHECKOUTS / name


def load(path: Path) -> Manifest:
    with suppress(OSError, msgspec.DecodeError, UnicodeError):
        return msgspec.msgpack.decode(path.read_bytes(), type=Manifest)
    return Manifest()


def save(path: Path, manifest: Manifest) -> None:
    with suppress(OSError):  # the next call reads the files again
        if not path.exists():
            make_room(path.parent, "[0-9a-f]{16}", MANIFESTS_MAX)
        write_atomically(path, msgspec.msgpack.encode(manifest))
