"""Finds the digests by which imports know their items, all of which go with any erasure.

A digest does not show which texts it was made from: that of a fact holds the names of its ends.
"""

from ...ledger.codec import tag_of
from ...ledger.erasure import is_receipt
from ...ledger.events import FieldsErased, ItemsImported
from ...ledger.log import Log
from .fields import Field, fields_in
from .targets import Target

_IMPORT = tag_of(ItemsImported)


class ImportDigests:
    def __init__(self) -> None:
        self.fields: list[Field] = []
        self.left_over = False
        """Whether some have outlived an erasure, as they did in format 1."""

    def find(self, log: Log, seqs: range) -> None:
        for seq in seqs:
            stored = log.stored(seq)
            if _IMPORT.encode() in stored.envelope and log.envelope(seq).type == _IMPORT:
                self.fields += fields_in(log, seq, Target(everything=True))
            elif self.fields and is_receipt(stored):
                self.left_over |= log.envelope(seq).type == tag_of(FieldsErased)
