"""This script runs on the other machine, from stdin, with only Python's standard library."""

import base64
import subprocess
import sys
import tempfile
from pathlib import Path

VENV = ".local/lib/mnemolog/venv"
"""Below the home folder, and not in the data folder, which a sandbox may write."""


def install(mark: str, wheel_name: str, wheel: str) -> None:
    """Prints the new command's path after `mark`, or exits with the cause."""
    venv = Path.home() / VENV
    venv.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    python = str(venv / "bin" / "python")
    pip = (python, "-m", "pip", "--disable-pip-version-check", "--no-input")
    if _trouble(*pip, "--version") and (
        cause := _trouble(sys.executable, "-m", "venv", "--clear", str(venv))
    ):
        sys.exit(f"its Python cannot make a venv; on Debian, install python3-venv ({cause})")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, wheel_name)
        path.write_bytes(base64.b64decode(wheel))
        # The first brings the dependencies, but leaves other code of the same version in place.
        for options in ((), ("--force-reinstall", "--no-deps")):
            if cause := _trouble(*pip, "install", "--quiet", *options, str(path)):
                sys.exit(f"its pip failed; hnswlib needs a C++ compiler and an index ({cause})")
    print(f"\n{mark}{venv / 'bin' / 'mnemolog'}")


def _trouble(*command: str) -> str | None:
    """The end of what a command said, if it failed."""
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as error:
        return str(error)
    said = " ".join((done.stderr or done.stdout).decode(errors="replace").split())
    return (said[-300:] or f"code {done.returncode}") if done.returncode else None
