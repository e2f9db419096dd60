"""This module reads a transcript's messages out of the ledger, a run at a time."""

from collections.abc import Iterator

from ...ledger.events import Id
from ...projections.message_runs import StoredMessage
from ...projections.transcripts import Spot, Transcript, Transcripts, read_run
from ..runtime.call import Reading

_RUNS_CACHED_MAX = 64


class Messages:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._runs: dict[int, list[StoredMessage]] = {}
        self.transcripts = Transcripts(reading.sessions)

    def at(self, spot: Spot) -> StoredMessage:
        return self._run(spot.seq)[spot.index]

    def searched(self, spot: Spot) -> str:
        """The text by which a message is found, which may start with its conversation's title."""
        message = self.at(spot)
        transcript = self.transcripts.ever(message.transcript)
        return transcript.searched(message) if transcript else message.text

    def spot_of(self, id: Id, place: int) -> Spot:
        seqs = self.transcripts.batches(id)
        seq = seqs[self.transcripts.batch_holding(id, seqs, place)]
        return Spot(seq, place - self._run(seq)[0].place)

    def walk(self, transcript: Transcript, place: int, step: int = 1) -> Iterator[StoredMessage]:
        """From `place` to the end or, with a step of -1, to the start."""
        if not 0 <= place < transcript.count:
            return
        seqs = self.transcripts.batches(transcript.id)
        for seq in seqs[self.transcripts.batch_holding(transcript.id, seqs, place) :: step]:
            run = self._run(seq)
            messages = run[place - run[0].place :: step]
            yield from messages
            place += step * len(messages)

    def _run(self, seq: int) -> list[StoredMessage]:
        if seq not in self._runs:
            if len(self._runs) >= _RUNS_CACHED_MAX:
                self._runs.clear()
            self._runs[seq] = read_run(self._reading.log, seq, self.transcripts.revisions(seq))
        return self._runs[seq]
