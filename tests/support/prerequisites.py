"""Things that a test may need and a machine may lack."""

import os
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
TESTS = REPOSITORY / "tests"
SHARED = Path(os.environ.get("MNEMOLOG_TEST_DATA") or REPOSITORY.parent / "shared").resolve()
"""This folder holds the peers' samples and the public data sets, outside the repository."""


def missing(reason):
    """Skip on a developer's machine. In CI nothing may be missing."""
    if os.environ.get("CI"):
        pytest.fail(f"CI must provide this: {reason}")
    pytest.skip(reason)


def shared(relative):
    path = SHARED / relative
    if not path.exists():
        missing(f"{path} is not here; set MNEMOLOG_TEST_DATA to the folder that has {relative}")
    return path
