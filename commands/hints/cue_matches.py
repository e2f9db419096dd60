"""Finds the memories whose cues a trigger matches. It reads the graph and the sessions alone."""

import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import islice
from typing import TYPE_CHECKING

from msgspec import Struct

from ...ledger.events import Id
from ...projections.cues import (
    MEMORIES_BY_CITED_NAME,
    MEMORIES_BY_CITED_PATH,
    MEMORIES_BY_CUE,
    STATED_CUES_BY_KEY,
    implied_cues,
    path_parts,
)
from ...projections.graph.rows import StatedCue, Statement
from ...projections.sessions import ContextEntry
from ..runtime.dataset_view import DatasetView
from ..runtime.workspace import USER_DATASET
from .candidates import Candidate, candidate, texts_of
from .passages import best_passage
from .triggers import FileTrigger, Trigger

if TYPE_CHECKING:
    from ..project.evidence import Checkout

FILES_PER_NAME_MAX = 2
LINKS_READ_MAX = 2_000
MEMORIES_PER_KEY_MAX = 100
"""The latest. A file that more memories cite is no cue for any one of them."""


class Strength(IntEnum):
    """How surely a match means that the memory applies."""

    FAINT = 1
    """The evidence lies outside the lines that were read, or a text names the file's folder."""
    MENTION = 2
    EVIDENCE = 3
    STATED = 4


class CueMatch(Struct, frozen=True):
    candidate: Candidate
    trigger: Trigger
    cue: str
    strength: Strength

    @property
    def why(self) -> str:
        how = {Strength.STATED: "has the cue", Strength.MENTION: "names"}.get(
            self.strength, "cites"
        )
        return f"it {how} {self.cue}"

    def passage(self) -> str:
        """The one that names the cue, or else has most of the trigger's words."""
        words = {*re.findall(r"[^\W_]{4,}", self.trigger.text[:2_000].casefold())}

        def weigh(sentence: str) -> dict[str, float]:
            shared = words.intersection(re.findall(r"[^\W_]+", sentence.casefold()))
            named = {self.cue: len(words) + 1.0} if self.cue in sentence else {}
            return dict.fromkeys(shared, 1.0) | named

        return best_passage([*texts_of(self.candidate)][-1], weigh)


def cue_matches(view: DatasetView, trigger: Trigger) -> list[CueMatch]:
    """The strongest first and, among equals, the latest."""
    found: dict[Id, CueMatch | None] = {}
    for id in dict.fromkeys(_linked(view, trigger)):
        if (memory := candidate(view, id)) and memory.id not in found:
            found[memory.id] = max(_matches(view, memory, trigger), key=_strength, default=None)
    return sorted(filter(None, found.values()), key=lambda m: (-m.strength, -m.candidate.row.seq))


def file_triggers(files: "Checkout", typed: str) -> list[FileTrigger]:
    """The files that a typed path stands for, unless it could be any of many."""
    meant = files.files_meant(typed)
    return [*map(FileTrigger, meant if 0 < len(meant) <= FILES_PER_NAME_MAX else [typed])]


def _strength(match: CueMatch) -> Strength:
    return match.strength


def _linked(view: DatasetView, trigger: Trigger) -> Iterator[Id]:
    graph = view.graph
    for key in dict.fromkeys(trigger.keys()):
        cues = islice(graph.rows(StatedCue, STATED_CUES_BY_KEY, trigger.kind, key), LINKS_READ_MAX)
        fitting = (cue.memory for cue in cues if trigger.matches(cue.text, stated=True))
        yield from islice(fitting, MEMORIES_PER_KEY_MAX)
        for table in (graph, view.sessions):
            yield from _latest(table.links(MEMORIES_BY_CUE, trigger.kind, key))
    if isinstance(trigger, FileTrigger):
        yield from _latest(graph.links(MEMORIES_BY_CITED_PATH, trigger.text))
        # A file that has gone to another folder is found by its name. Only then is git asked.
        for id in _latest(graph.links(MEMORIES_BY_CITED_NAME, trigger.text.rpartition("/")[2])):
            places = _checked_places(view, graph.statement(id), trigger)
            yield from [id] * any(path == trigger.text for path, _ in places)


def _latest(links: Iterator[tuple[int, Id]]) -> list[Id]:
    return [*dict.fromkeys(id for _, id in islice(links, LINKS_READ_MAX))][:MEMORIES_PER_KEY_MAX]


def _matches(view: DatasetView, memory: Candidate, trigger: Trigger) -> Iterator[CueMatch]:
    """Indexes only grow, so each cue is worked out again from what the memory says now."""
    for cue in view.graph.cues(memory.row.id):
        if cue.kind == trigger.kind and _applies(view, cue.text, trigger, stated=True):
            yield CueMatch(memory, trigger, cue.text, Strength.STATED)
    cited = list[FileTrigger]()
    for path, lines in _checked_places(view, memory.row, trigger):
        cited.append(FileTrigger(path))
        if isinstance(trigger, FileTrigger) and path == trigger.text:
            read = trigger.lines
            apart = read and lines and (lines.stop <= read.start or read.stop <= lines.start)
            strength = Strength.FAINT if apart else Strength.EVIDENCE
            yield CueMatch(memory, trigger, path, strength)
    sources = {Strength.EVIDENCE: memory.evidence, Strength.MENTION: texts_of(memory)}
    if view.dataset == USER_DATASET and trigger.kind == "file" and not _is_outside(trigger):
        del sources[Strength.EVIDENCE]  # which is of whatever project it was learned in
    for strength, texts in sources.items():
        for kind, cue in {cue: None for text in texts for cue in implied_cues(text)}:
            # Where checked evidence says which `index.ts` is meant, it alone decides.
            settled = any(each.is_named_by(cue) for each in cited)
            fits = kind == trigger.kind and not settled and _applies(view, cue, trigger)
            if fits and not _is_ambiguous(view, cue, trigger):
                # "Never edit `generated/`" is about each file in it, and most notes are not.
                wide = isinstance(trigger, FileTrigger) and not trigger.is_named_by(cue)
                faint = wide and memory.kind not in ("rule", "lesson") and len(path_parts(cue)) < 2
                yield CueMatch(memory, trigger, cue, Strength.FAINT if faint else strength)


def _applies(view: DatasetView, cue: str, trigger: Trigger, *, stated: bool = False) -> bool:
    """A project's `tests/` or `utils.py` is not that of a library or of another project."""
    if not trigger.matches(cue, stated=stated):
        return False
    if isinstance(trigger, FileTrigger) and _is_outside(trigger) and (files := view.checkout):
        return cue.startswith("/") or (trigger.is_named_by(cue) and not files.files_meant(cue))
    return True


def _is_outside(trigger: Trigger) -> bool:
    return trigger.text.startswith("/")


def _checked_places(
    view: DatasetView, memory: Statement | ContextEntry | None, trigger: Trigger
) -> Iterator[tuple[str, range]]:
    if not (trigger.kind == "file" and isinstance(memory, Statement) and (files := view.checkout)):
        return
    from ..project.evidence import POINTERS_CHECKED_MAX, digests_of

    name = trigger.text.rpartition("/")[2]
    for digest in islice(digests_of(view.graph, memory), POINTERS_CHECKED_MAX):
        path, first, last = digest.pointer
        if path != trigger.text and path.rpartition("/")[2] == name and not files.has_file(path):
            path, first, last = next((c.place for c in files.checks([digest])), digest.pointer)
        yield path, range(first, last + 1 if first else 0)


def _is_ambiguous(view: DatasetView, cue: str, trigger: Trigger) -> bool:
    """A bare name that many files have, such as `__init__.py`, stands only for one at the top."""
    bare = trigger.kind == "file" and path_parts(trigger.text)[1:][-1:] == [cue.casefold()]
    return bool(bare and view.checkout and view.checkout.count_named(cue) > FILES_PER_NAME_MAX)
