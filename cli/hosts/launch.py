"""The command and the environment with which a host should start us."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from ...ledger.errors import InvalidInput, NotFound
from .entries import NAME, Launch


def runnable(program: str) -> bool:
    return Path(program).is_file() and os.access(program, os.X_OK)


def this_launch() -> Launch:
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
