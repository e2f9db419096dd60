"""The vector projection without its model, which a health check must not fetch or call."""

from pathlib import Path

import numpy as np

from ..ledger.database import Transaction
from ..ledger.lock import Lock
from ..projections.runner import Checkpoint
from ..projections.tabled import LmdbProjection
from ..projections.vectors.cache import NO_SLOT
from ..projections.vectors.projector import ROW_FIELDS, Vectors


class VectorsOnDisk(Vectors):
    """For reading only. The cache is named by the loaded model, so it goes unchecked."""

    def __init__(self, lock: Lock) -> None:
        self.lock = lock

    def checkpoint_in(self, txn: Transaction) -> Checkpoint:
        return LmdbProjection.checkpoint_in(self, txn)

    def pending(self, folder: Path) -> int:
        tables = (np.frombuffer(rows, dtype=ROW_FIELDS) for rows in self.load(folder)[1].values())
        return sum(int(np.count_nonzero(table["slot"] == NO_SLOT)) for table in tables)
