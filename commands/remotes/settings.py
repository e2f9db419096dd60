"""The settings list the machines that this one may ask, and say whether it relays for others."""

import os
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from ...ledger.errors import InvalidInput, quoted
from ...ledger.files import make_private_folder
from ...ledger.lock import Lock
from ...ledger.settings import REMOTES_FILE, Settings

REMOTES_MAX = 32
SECONDS_DEFAULT = 15.0
SECONDS_MAX = 600.0

NAME = r"[A-Za-z0-9][A-Za-z0-9._-]{0,62}"
DESTINATION = r"[A-Za-z0-9_\[][A-Za-z0-9_.@:/%+\[\]-]{0,254}"
"""Never an option, and nothing that a ProxyCommand's shell would act on."""

RemoteName = Annotated[str, Meta(pattern=rf"^{NAME}\Z")]
MachineId = Annotated[str, Meta(pattern=r"^[0-9a-f]{16}\Z")]


class Remote(Struct, frozen=True, omit_defaults=True):
    name: RemoteName
    destination: Annotated[str, Meta(pattern=rf"^{DESTINATION}\Z")]
    command: Annotated[str, Meta(pattern=r"^[^\x00-\x1f]+\Z")] | None = None
    """Where mnemolog is on it, if not in a usual place."""
    machine: MachineId | None = None
    """The id that it gave when it was added."""


class RemoteSettings(Struct):
    remotes: Annotated[list[Remote], Meta(max_length=REMOTES_MAX)] = []
    relay: bool = False


def load(data_dir: Path) -> RemoteSettings:
    path = Settings(data_dir).remotes
    try:
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=RemoteSettings)
    except FileNotFoundError:
        return RemoteSettings()
    except (msgspec.DecodeError, ValueError, RecursionError, OSError) as error:
        raise InvalidInput(f"cannot read {path} ({error}); mend it or delete it") from None


@contextmanager
def changing(data_dir: Path) -> Generator[RemoteSettings]:
    make_private_folder(data_dir)
    with Lock(data_dir / "locks" / "remotes").exclusive():
        yield (settings := load(data_dir))
        content = msgspec.json.format(msgspec.json.encode(settings)) + b"\n"
        is_empty = settings == RemoteSettings()  # with no file, a search does not import us
        Settings(data_dir).write(data_dir / REMOTES_FILE, None if is_empty else content)


def seconds_allowed() -> float:
    given = os.environ.get("MNEMOLOG_REMOTE_SECONDS") or str(SECONDS_DEFAULT)
    try:
        if 0 < float(given) <= SECONDS_MAX:
            return float(given)
    except ValueError:
        pass
    raise InvalidInput(
        f"MNEMOLOG_REMOTE_SECONDS cannot be {quoted(given)}; give a number above 0, "
        f"{SECONDS_MAX:.0f} at most"
    )
