"""When little passes recall's gate, this module finds the memories that came nearest to it."""

from ...ledger.events import Id
from ...projections.documents import Kind
from ...projections.state import State
from ..graph.lookup import find_statement
from ..hints.candidates import candidate
from ..hints.hint import HintKind
from ..hints.passages import best_passage
from ..runtime.call import Reading
from ..runtime.results import Scored, excerpt
from ..search import weights
from ..search.fusion import RankedHit

NEAREST_MAX = 5
NEAREST_KINDS: tuple[Kind, ...] = ("fact", "chunk", "rule", "entity")
TEXT_CHARS_MAX = 200
TEXT_CHARS_READ_MAX = 20_000


class NearRow(Scored, kw_only=True):
    """A weak match, which may have nothing to do with the query."""

    kind: HintKind
    id: str
    text: str
    flags: list[str] = []  # noqa: RUF012

    def remembered(self, state: State) -> bool:
        if self.kind == "rule":
            entry = state.sessions.entry_numbered(int(self.id))
            return entry is not None and state.sessions.entry(entry.id) is not None
        return find_statement(state.graph, self.id) is not None


def is_little(hits: list[RankedHit]) -> bool:
    """An entity alone answers little, and one strong hit answers enough."""
    scores = [hit.score for hit in hits if hit.kind != "entity"]
    return len(scores) < NEAREST_MAX and max(scores, default=0.0) < weights.STRONG_HIT_MIN


def near_rows(reading: Reading, hits: list[RankedHit], shown: set[Id], query: str) -> list[NearRow]:
    words, rows = {*query.casefold().split()}, dict[Id, NearRow]()
    for hit in hits:
        found = candidate(reading, hit.address[0])
        if found and found.row.id not in shown and found.id not in rows:
            passage = best_passage(
                found.text[:TEXT_CHARS_READ_MAX],
                lambda sentence: dict.fromkeys(
                    words.intersection(sentence.casefold().split()), 1.0
                ),
            )
            hint = found.hint(reading, excerpt(passage, TEXT_CHARS_MAX), "")
            rows[found.id] = NearRow(
                dataset=reading.dataset,
                score=round(hit.score, 4),
                kind=hint.kind,
                id=hint.id,
                text=hint.text,
                flags=[*hint.flags],
            )
        if len(rows) == NEAREST_MAX:
            break
    return [*rows.values()]
