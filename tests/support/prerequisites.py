"""Things that a test may need and a machine may lack."""

import os
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
TESTS = REPOSITORY / "tests"
SHARED = REPOSITORY.parent / "shared"


def missing(reason):
    """Skip on a developer's machine. In CI nothing may be missing."""
    if os.environ.get("CI"):
        pytest.fail(f"CI must provide this: {reason}")
    pytest.skip(reason)


def shared(relative):
    path = SHARED / relative
    if not path.exists():
        missing(f"../shared/{relative} is not here")
    return path
