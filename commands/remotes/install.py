"""This module installs Mnemolog on another machine, as a wheel made from the code running here."""

import base64
import io
import shlex
import zipfile
from collections.abc import Iterator
from hashlib import sha256
from importlib import import_module, metadata
from pathlib import Path
from threading import Event

from ...ledger.errors import Conflict
from . import install_script, ssh
from .protocol import MARK, failure, marked_line

PACKAGES = ("ledger", "projections", "commands", "mcp_server", "cli")
INSTALL_SECONDS_MAX = 1_800

_NO_PYTHON = 97
_FIND_PYTHON = (
    "for p in python3 python3.14 python3.13 python3.12 python3.11; do "
    '$p -c "import sys; sys.exit(sys.version_info < (3, 11))" </dev/null 2>/dev/null '
    f"&& exec $p -; done; echo; python3 -V 2>/dev/null; exit {_NO_PYTHON}"
)
_WHEEL = b"Wheel-Version: 1.0\nGenerator: mnemolog\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def install(destination: str) -> str:
    """Returns the path of the command there."""
    name, content = wheel()
    arguments = (MARK.decode(), name, base64.b64encode(content).decode())
    script = f"{Path(install_script.__file__).read_text('utf-8')}\ninstall{arguments!r}\n"
    command = f"sh -c {shlex.quote(_FIND_PYTHON)}"
    finished = ssh.run(destination, command, script.encode(), INSTALL_SECONDS_MAX, Event())
    path = (marked_line(finished.output) or b"").decode(errors="replace")
    if path.startswith("/") and path.isprintable():
        return path
    cause = finished.last_words
    if finished.code == _NO_PYTHON:
        found = finished.output.decode(errors="replace").removesuffix("\n").rpartition("\n")[2]
        cause = f"it has {found or 'no python3'}; install Python 3.11 or later there"
    elif path:
        cause = "this key may only ask questions there; install with another"
    raise Conflict(f"cannot install on {destination}: {failure('failed', cause).problem}")


def wheel() -> tuple[str, bytes]:
    """Its file name, and its bytes."""
    installed = metadata.distribution("mnemolog")
    stem = f"mnemolog-{installed.version}"
    files = dict(_code()) | {f"{stem}.dist-info/WHEEL": _WHEEL}
    for name in ("METADATA", "entry_points.txt", "licenses/LICENSE"):
        if text := installed.read_text(name):
            files[f"{stem}.dist-info/{name}"] = text.encode()
    record = f"{stem}.dist-info/RECORD"
    lines = [f"{name},sha256={_digest(content)},{len(content)}" for name, content in files.items()]
    files[record] = "\n".join([*lines, f"{record},,", ""]).encode()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return f"{stem}-py3-none-any.whl", packed.getvalue()


def _code() -> Iterator[tuple[str, bytes]]:
    for package in PACKAGES:
        folder = Path(import_module(f"mnemolog.{package}").__path__[0])
        for path in sorted(folder.rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                yield f"mnemolog/{package}/{path.relative_to(folder)}", path.read_bytes()


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(sha256(content).digest()).decode().rstrip("=")
