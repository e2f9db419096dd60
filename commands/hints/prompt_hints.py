"""Chooses the hints for a prompt: by its words, its meaning, and the cues that it names."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from heapq import nlargest
from itertools import islice

from msgspec import Struct

from ...ledger.events import Id
from ...projections.cues import TEXT_CHARS_MAX, implied_cues
from ...projections.documents import Address, Kind
from ...projections.graph import rows
from ..runtime.call import Call
from ..runtime.dataset_view import DatasetView
from .candidates import Candidate, candidate
from .cue_matches import CueMatch, cue_matches, file_triggers
from .hint import Hint
from .meaning import Meaning
from .prompt import Prompt, stemmed_words
from .relevance import Relevance, margin_for, passage_for, ranked, weight_in_store, word_match
from .triggers import CommandTrigger, ErrorTrigger, FileTrigger, Trigger
from .word_index import WordIndex

WORDS_SEARCHED_MAX = 24
HITS_MAX = 80
"""Of each kind. Many may be facts that have ended, or entities, which are no hints."""
CANDIDATES_MAX: dict[Kind, int] = {"fact": 20, "rule": 8, "chunk": 12, "entity": 8}
NEAREST_MAX = 8
NAMES_MAX = 4
FACTS_PER_NAME_MAX = 16
FEW_FACTS = 3
"""To name an entity with no more than these is to ask for them all."""
TRIGGERS_MAX = 8
CUE_MATCHES_MAX = 24
CHOSEN_MAX = 12
TOPICAL_MAX = 24
TOPICAL_LAG_MAX = 4.0
EVIDENCE_WORDING_CHARS_MAX = 300


class PromptHints(Struct, frozen=True):
    hints: list[Hint]
    """The best first. Often there are none."""
    topical: list[Id]
    """The memories that came nearest. They go first when a tool call has more than it can show."""


def prompt_hints(
    call: Call, text: str, datasets: Sequence[str], *, by_meaning: bool = True, margin: float = 0
) -> PromptHints:
    """`margin` is added to the log odds that a hint needs."""
    prompt, hints = Prompt(text), dict[int, Hint]()
    scored = ranked([r for name in datasets for r in _weighed(call, name, prompt, by_meaning)])
    passing = (each for surplus, each in scored if surplus >= margin)
    chosen = [*{(r.candidate.heading, r.passage): r for r in islice(passing, CHOSEN_MAX)}.values()]
    for name in {each.dataset for each in chosen}:
        with call.reading(name) as view:
            own = ((n, each) for n, each in enumerate(chosen) if each.dataset == name)
            hints |= {n: each.candidate.hint(view, each.passage, each.why) for n, each in own}
    topical = [
        each.candidate.id for surplus, each in scored[:TOPICAL_MAX] if surplus > -TOPICAL_LAG_MAX
    ]
    return PromptHints([hints[n] for n in sorted(hints)], topical)


def _weighed(call: Call, name: str, prompt: Prompt, by_meaning: bool) -> list[Relevance]:
    call.follow_checkout(dataset := call.dataset(name))
    if not (prompt.weights and dataset.store.exists()):
        return []
    index = WordIndex(dataset)

    def weight_of(word: str) -> float:
        stems = [each[0] for each in stemmed_words(word)]
        return max((weight_in_store(s, index.having(s), index.documents) for s in stems), default=0)

    meaning = Meaning(dataset, prompt.typed if by_meaning else "", weight_of)
    weights = {
        stem: weight_in_store(stem, having, index.documents)
        for stem in prompt.weights
        if (having := index.having(stem))
    }
    margin, scored = margin_for(prompt, index.documents), list[Relevance]()
    with call.reading(name) as view:
        pool, seqs = _Pool(view), view.state.seqs
        stems = nlargest(WORDS_SEARCHED_MAX, weights, key=lambda s: weights[s] * prompt.weights[s])
        for kind, limit in CANDIDATES_MAX.items():
            pool.add(index.unindexed(stems, kind), HITS_MAX)
            pool.add(index.search(stems, kind, seqs, HITS_MAX), limit)
            pool.add(meaning.nearest(kind, seqs, 2 * NEAREST_MAX), NEAREST_MAX)
        pointed_at = set[Id]()
        for facts in _by_names(view, prompt):
            named = pool.add(((id, 0) for id in facts), len(facts))
            pointed_at.update(named if len(facts) <= FEW_FACTS else ())
        cues = _by_cues(call, view, prompt)
        pool.add(((id, 0) for id in cues), len(cues))
        cosines = meaning.cosines(seqs, [found.row for found in pool.candidates.values()])
        for id, found in pool.candidates.items():
            cue = cues.get(id)
            passage = cue.passage() if cue and cue.cue in found.text else None
            passage = passage or passage_for(pool.text(found), weights)
            words = word_match(found, _wording(view, found, passage), prompt, weights)
            cosine, across = cosines.get(found.row.id), meaning.translates(passage or found.heading)
            asked = id in pointed_at
            scored.append(
                Relevance(name, found, passage, words, asked, cue, cosine, margin, across)
            )
    return scored


class _Pool:
    """The candidates that the searches have found, each once."""

    def __init__(self, view: DatasetView) -> None:
        self._view = view
        self.candidates: dict[Id, Candidate] = {}
        self._parts: dict[Id, int] = {}

    def add(self, addresses: Iterable[Address], limit: int) -> list[Id]:
        found = ((self.candidates.get(id) or candidate(self._view, id), n) for id, n in addresses)
        taken = [*islice(((each, part) for each, part in found if each), limit)]
        for each, part in taken:
            self.candidates.setdefault(each.id, each)
            self._parts.setdefault(each.id, part)
        return [each.id for each, _ in taken]

    def text(self, found: Candidate) -> str:
        """Of a very long note, only the chunk that was found is read."""
        if isinstance(note := found.row, rows.Note) and len(note.text) > TEXT_CHARS_MAX:
            return note.chunk(min(self._parts[found.id], len(note.cuts) - 1))
        return found.text[:TEXT_CHARS_MAX]


def _wording(view: DatasetView, found: Candidate, passage: str) -> str:
    heading = found.heading if found.kind in ("note", "lesson") else found.relation
    situations = (cue.text for cue in view.graph.cues(found.row.id) if cue.kind == "when")
    evidence = ", ".join(found.evidence)[:EVIDENCE_WORDING_CHARS_MAX]
    return ". ".join((heading, passage, *situations, evidence))


def _by_names(view: DatasetView, prompt: Prompt) -> Iterator[list[Id]]:
    """The latest facts of each entity that is named. BM25 would miss it among many like names."""
    graph = view.graph
    ids = (id for name in prompt.phrases for _, id in graph.links(rows.ENTITIES_BY_NAME, name))
    entities = (each for each in map(graph.entity, ids) if each and prompt.means(each.name))
    for entity in islice(entities, NAMES_MAX):
        yield list(islice(graph.fact_ids_at(entity.id), FACTS_PER_NAME_MAX))


def _by_cues(call: Call, view: DatasetView, prompt: Prompt) -> Mapping[Id, CueMatch]:
    triggers = (ErrorTrigger(prompt.text), *islice(_triggers(call, prompt.text), TRIGGERS_MAX))
    found = (match for trigger in triggers for match in cue_matches(view, trigger))
    strongest = sorted(found, key=lambda match: -match.strength)[:CUE_MATCHES_MAX]
    return {match.candidate.id: match for match in reversed(strongest)}


def _triggers(call: Call, text: str) -> Iterator[Trigger]:
    whole_paths = re.findall(r"(?<![\w.:/~-])/[\w./@+-]+\w", text)  # as in a traceback
    for path in whole_paths:
        if not (relative := call.project_files.relative(path)).startswith("/"):
            yield FileTrigger(relative)
    for kind, cue in implied_cues(text):
        if kind == "command":
            yield CommandTrigger(cue)
        elif kind == "file":
            yield from file_triggers(call.project_files, cue)
    yield from map(CommandTrigger, re.findall(r"(?m)(?:`|^\$ )([^`\n]+ [^`\n]+)", text))
