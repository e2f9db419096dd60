"""Reads a transcript's messages out of the ledger, a record at a time."""

from collections.abc import Iterator

from ...ledger.events import Id, MessagesRecorded
from ...projections.transcripts import Spot, StoredMessage, Transcript, Transcripts, message_in
from ..call import Reading

_BATCHES_CACHED_MAX = 64


class Messages:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._batches: dict[int, MessagesRecorded] = {}
        self.transcripts = Transcripts(reading.sessions)

    def at(self, spot: Spot) -> StoredMessage:
        return message_in(self._batch(spot.seq), spot.index)

    def spot_of(self, id: Id, place: int) -> Spot:
        seqs = self.transcripts.batches(id)
        seq = seqs[self.transcripts.batch_holding(id, seqs, place)]
        return Spot(seq, place - self._batch(seq).place)

    def walk(self, transcript: Transcript, place: int, step: int = 1) -> Iterator[StoredMessage]:
        """From `place` to the end or, with a step of -1, to the start."""
        if not 0 <= place < transcript.count:
            return
        seqs = self.transcripts.batches(transcript.id)
        for seq in seqs[self.transcripts.batch_holding(transcript.id, seqs, place) :: step]:
            batch = self._batch(seq)
            indexes = range(len(batch.texts))[place - batch.place :: step]
            yield from (message_in(batch, index) for index in indexes)
            place += step * len(indexes)

    def _batch(self, seq: int) -> MessagesRecorded:
        if seq not in self._batches:
            if len(self._batches) >= _BATCHES_CACHED_MAX:
                self._batches.clear()
            batch = self._reading.log.record(seq).event
            assert isinstance(batch, MessagesRecorded)
            self._batches[seq] = batch
        return self._batches[seq]
