"""A shared dataset keeps its stream's address, and how far it has read, beside its ledger.

The address that counts is the copy among the settings, which no sandbox can change.
"""

import os
from contextlib import suppress

import msgspec
from msgspec import Struct

from ...ledger.errors import Conflict, Damaged
from ...ledger.events import Micros
from ...ledger.files import sync, write_atomically
from ...ledger.lock import Lock
from ...ledger.sharing.address import Address
from ...projections.runner import REBUILD_WAIT_SECONDS_MAX
from ...projections.store import Store
from .sent_writes import discard_sent

_PLACE = "share-place"
_SECRET = "share-key"
_SECRET_BYTES = 32


class Diverged(Conflict):
    code = "diverged"


class Place(Struct):
    """Only a cache: without it, the stream is read again from its start."""

    number: int = 0
    """Of the last message read."""
    seq: int = 0
    """Where the stream's ledger ended then."""
    uploading: bool = False
    scrub_from: int | None = None
    """From this `seq` on, the stream may still hold text that has been erased."""
    reached_at: Micros | None = None
    timed_out_at: Micros | None = None
    key_offered: bool = False


def share_lock(store: Store, wait_seconds: float | None = None) -> Lock:
    return Lock(store.folder / "locks" / "share", wait_seconds or REBUILD_WAIT_SECONDS_MAX)


def address_of(store: Store) -> Address:
    path = store.settings.file(store.share)
    try:
        return msgspec.json.decode(path.read_bytes(), type=Address)
    except (FileNotFoundError, ValueError, msgspec.DecodeError) as error:
        raise Damaged(f"{path} cannot be read ({error}); run `mnemolog join` again") from None


def enrol(store: Store, address: Address) -> None:
    content = msgspec.json.format(msgspec.json.encode(address))
    store.settings.write(store.share, content)
    with store.lock.exclusive():  # so that a write is either in the ledger by now, or sees this
        write_atomically(store.share, content)
        sync(store.folder)


def withdraw(store: Store) -> None:
    store.settings.write(store.share, None)
    for path in (store.share, store.folder / _PLACE, store.folder / _SECRET):
        path.unlink(missing_ok=True)
    discard_sent(store)


def secret_of(store: Store) -> bytes | None:
    """The key that opens this replica's mail, if the others have been given its counterpart."""
    with suppress(FileNotFoundError):
        secret = (store.folder / _SECRET).read_bytes()
        return secret if len(secret) == _SECRET_BYTES else None
    return None


def keep_secret(store: Store, secret: bytes) -> None:
    write_atomically(store.folder / _SECRET, secret)


def place_of(store: Store) -> Place:
    with suppress(OSError, ValueError, msgspec.DecodeError):
        return msgspec.json.decode((store.folder / _PLACE).read_bytes(), type=Place)
    return Place()


def keep_place(store: Store, place: Place) -> None:
    """With the share's lock held. It is not synced, which would cost each write as much again."""
    partial = store.folder / f"{_PLACE}.new"
    with suppress(OSError):
        with os.fdopen(
            os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, 0o600), "wb"
        ) as file:
            file.write(msgspec.json.encode(place))
        partial.replace(store.folder / _PLACE)
