from pathlib import Path

import pytest

from support.repositories import repository


@pytest.fixture
def project():
    return repository(Path.cwd())
