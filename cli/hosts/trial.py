"""This module runs one hook as a host would, so that `setup` can show that it answers."""

import json
import os
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from .entries import HOOK_TIMEOUT_SECONDS

_CONVERSATION = "trial-by-setup"
_FOLDERS = ("MNEMOLOG_DATA_DIR", "MNEMOLOG_CONFIG_DIR")


def hook_trial(program: str, folder: Path) -> str:
    """It runs on folders of its own, since a hook notes which process is in which conversation."""
    sent = json.dumps({"session_id": _CONVERSATION}).encode()
    command, began = [program, "hook", "session-start"], time.monotonic()
    try:
        with TemporaryDirectory(prefix="mnemolog-trial-") as scratch:
            environment = os.environ | {name: f"{scratch}/{name}" for name in _FOLDERS}
            reply = subprocess.check_output(
                command, input=sent, cwd=folder, env=environment, timeout=HOOK_TIMEOUT_SECONDS
            )
    except (OSError, subprocess.SubprocessError) as error:
        return f"The hook `session-start` has failed: {error}"
    if _CONVERSATION.encode() not in reply:
        return "The hook `session-start` is silent here; `mnemolog doctor` says why."
    return f"The hook `session-start` answers, in {time.monotonic() - began:.1f} s."
