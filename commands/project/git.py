"""This module runs git for reading: with no lock, no fetch and no program that a setting names."""

import os
from pathlib import Path

_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
"""A partial clone would fetch what it lacks, by whatever command its own config names."""
_SETTINGS = ("core.fsmonitor=false", "log.follow=false", "log.showSignature=false")
_OF_A_CALLING_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class GitFailed(Exception):
    """Git is missing or has refused, and the message says why."""


class OutOfTime(GitFailed):
    """Git has had its time, so the answer is not known."""


def run_git(top: Path, *arguments: str, given: bytes = b"", seconds: float | None = None) -> bytes:
    import subprocess

    settings = (word for each in _SETTINGS for word in ("-c", each))
    environment = {k: v for k, v in os.environ.items() if k not in _OF_A_CALLING_HOOK}
    try:
        done = subprocess.run(
            ["git", "--literal-pathspecs", "--no-optional-locks", *settings, *arguments],
            cwd=top,
            env=environment | _OFFLINE,
            input=given,
            capture_output=True,
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        raise OutOfTime("git took too long") from None
    except (OSError, ValueError) as error:
        raise GitFailed(f"git cannot be run: {error}") from error
    if done.returncode:
        raise GitFailed(done.stderr.decode(errors="replace").strip().partition("\n")[0])
    return done.stdout


def names_in(listing: bytes) -> list[str]:
    """Splits what git has printed with `-z`."""
    return os.fsdecode(listing).split("\0")[:-1]
