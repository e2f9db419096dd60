"""This module runs one hook as a host would, so that `setup` can show that it answers."""

import json
import subprocess
import time
from pathlib import Path

from .entries import HOOK_TIMEOUT_SECONDS

_CONVERSATION = "trial-by-setup"


def hook_trial(program: str, folder: Path) -> str:
    """The conversation counts as resumed, so that the day's reminder of upkeep is not spent."""
    sent = {"session_id": _CONVERSATION, "source": "resume"}
    command, began = [program, "hook", "session-start"], time.monotonic()
    try:
        reply = subprocess.check_output(
            command, input=json.dumps(sent).encode(), cwd=folder, timeout=HOOK_TIMEOUT_SECONDS
        )
    except (OSError, subprocess.SubprocessError) as error:
        return f"The hook `session-start` has failed: {error}"
    if _CONVERSATION.encode() not in reply:
        return "The hook `session-start` is silent here; `mnemolog doctor` says why."
    return f"The hook `session-start` answers, in {time.monotonic() - began:.1f} s."
