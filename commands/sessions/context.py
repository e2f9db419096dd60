"""A context entry is a goal, a rule or the like, or feedback on what recall returned."""

import re
from collections.abc import Iterator

from ...ledger.errors import InvalidInput, NotFound, quoted
from ...ledger.events import ContextAdded, ContextRetired, EntityRated, Section
from ...projections.graph.reads import Graph
from ...projections.graph.rows import Entity
from ..graph.assertions import record_merge_use
from ..graph.forget import retire_entry
from ..graph.lookup import clean_name, find_named
from ..graph.unmerged import branch_of
from ..runtime.call import Call
from ..runtime.draft import Draft
from ..runtime.limits import ITEMS_MAX
from ..runtime.operation import Name, Share, Write
from ..runtime.results import DatasetResult
from ..runtime.workspace import USER_DATASET
from .rows import open_session

FEEDBACK_STEP = 0.25
WEIGHT_MIN = 0.1
WEIGHT_MAX = 3.0
NAME_WORDS_MAX = 12

_SIGN = r"(?:^|(?<=[\s,;(]))([+-])(?=[^\s+-])"


class ContextStored(DatasetResult, kw_only=True):
    session_id: str
    entry_id: int | None
    """Null if the call only retired one."""
    section: Section
    retired_entry_id: int | None = None
    weights: dict[str, float] | None = None
    """After feedback: of each entity that it named."""


class SessionSetContext(Write[ContextStored], frozen=True, kw_only=True):
    """Note a goal, rule, preference or the like; later sessions get them at their start. In
    `feedback`, +Name or -Name moves an entity up or down in recall."""

    tool = "session_set_context"

    session_id: Name
    section: Section
    content: str
    confidence: Share = 1.0
    retire_entry_id: int | None = None

    def run(self, call: Call) -> ContextStored:
        if self.retire_entry_id is not None and self.dataset is None:
            _check_dataset(call, self.retire_entry_id, self.section)
        return super().run(call)

    def decide(self, draft: Draft) -> ContextStored:
        key, content = clean_name(self.session_id, "session_id"), self.content.strip()
        if not content and self.retire_entry_id is None:
            raise InvalidInput("an entry cannot be blank; give its content, or an entry to retire")
        if self.retire_entry_id is not None:
            _retire(draft, self.retire_entry_id, self.section)
        session, entry_id = open_session(draft, key), None
        known = draft.sessions.entry_saying(session.id, self.section, content)
        is_repeat = known and known.confidence == self.confidence and not branch_of(draft, known)
        if known and is_repeat and self.section != "feedback":
            entry_id = known.seq
        elif content:
            if known and self.section != "feedback":
                draft.emit(ContextRetired(id=known.id))
            draft.emit(
                ContextAdded(
                    id=draft.new_id(),
                    session=session.id,
                    section=self.section,
                    content=content,
                    confidence=self.confidence,
                )
            )
            entry_id = draft.seq
        weights = dict(_rate(draft, content)) if self.section == "feedback" else None
        return ContextStored(
            dataset=draft.dataset,
            seq=draft.seq,
            session_id=session.key,
            entry_id=entry_id,
            section=self.section,
            retired_entry_id=self.retire_entry_id,
            weights=weights,
        )


def _check_dataset(call: Call, number: int, section: Section) -> None:
    """session_start shows the entries of `user` too, and each dataset numbers its own."""

    def fits(dataset: str | None) -> bool:
        with call.reading(dataset) as reading:
            entry = reading.sessions.entry_numbered(number)
            return bool(entry and entry.section == section and entry.retired_at is None)

    if not fits(None) and fits(USER_DATASET):
        raise InvalidInput(f"entry {number} of {section} is in `user`, so name that dataset (-d)")


def _retire(draft: Draft, number: int, section: Section) -> None:
    entry = draft.sessions.entry_numbered(number)
    if entry is None:
        raise NotFound(
            f"{draft.dataset} has no context entry {number}; session_start gives their ids"
        )
    if entry.retired_at is None:
        if entry.section != section:  # `user` numbers its entries too
            draft.warn(
                f"entry {number} of {draft.dataset} was in {entry.section}: "
                f"{quoted(entry.content)}; if you meant another dataset's, undo @{draft.seq + 1}"
            )
        retire_entry(draft, entry)


def _rate(draft: Draft, feedback: str) -> Iterator[tuple[str, float]]:
    _, *pieces = re.split(_SIGN, feedback)
    if len(pieces) > 2 * ITEMS_MAX:
        raise InvalidInput(
            f"the feedback has {len(pieces) // 2:,} names; rate {ITEMS_MAX:,} at most"
        )
    for sign, text in zip(pieces[::2], pieces[1::2], strict=True):
        named = _named_first(draft.graph, text)
        entity = named and draft.graph.entity(named.id)
        if named is None or entity is None:
            draft.warn(f"the feedback {quoted(sign + text.strip(), 40)} names no entity")
            continue
        wanted = entity.weight + (FEEDBACK_STEP if sign == "+" else -FEEDBACK_STEP)
        weight = round(max(WEIGHT_MIN, min(WEIGHT_MAX, wanted)), 4)
        if change := round(weight - entity.weight, 4):
            draft.emit(EntityRated(id=entity.id, change=change))
            record_merge_use(draft, named.id, entity.id)
        yield entity.name, weight


def _named_first(graph: Graph, text: str) -> Entity | None:
    """The entity with the longest name that the text starts with: `+auth service was right`."""
    words = text.split()[:NAME_WORDS_MAX]
    for count in range(len(words), 0, -1):
        name = " ".join(words[:count])
        for spelling in (name, name.rstrip(".,;:!?)").strip("\"'`“”")):
            if entity := find_named(graph, spelling):
                return entity
    return None
