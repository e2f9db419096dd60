"""Names each place that a type of event has been left out of.

The golden ledgers hold every type, which test_golden_ledger.py checks, so these tests replay them.
"""

from functools import cache
from typing import NamedTuple

from mnemolog.commands.erasure.targets import entity_target
from mnemolog.commands.history import event_text, undo_conflicts
from mnemolog.commands.runtime.allowed_events import belongs
from mnemolog.ledger import events
from mnemolog.ledger.codec import ids_in, text_fields
from mnemolog.ledger.jsonl import record_in
from mnemolog.ledger.record import GENESIS, Record, unseal
from mnemolog.projections.documents import dependents
from mnemolog.projections.graph.rows import Entity
from mnemolog.projections.state import State
from mnemolog.projections.tables.table import MemoryTable
from support.prerequisites import TESTS


class Applied(NamedTuple):
    record: Record
    dataset: str
    state: State
    """The state after the last event of its ledger."""
    wrote: bool

    @property
    def event(self):
        return self.record.event


class CountingTable(MemoryTable):
    puts = 0

    def put(self, key, seq, value):
        self.puts += 1
        super().put(key, seq, value)


@cache
def history():
    applied = []
    for path in sorted((TESTS / "golden" / f"format-{events.FORMAT}").glob("*.jsonl")):
        table = CountingTable(), CountingTable()
        state, dataset = State(*table, 0), path.stem.removeprefix("upgraded-")
        previous = GENESIS
        for line in path.read_bytes().splitlines()[1:]:
            record = unseal(record_in(line.decode(), previous))
            before = sum(each.puts for each in table)
            state.apply(record)
            previous = record.hash
            wrote = sum(each.puts for each in table) > before
            applied.append(Applied(record, dataset, state, wrote))
    return applied


def names(applied):
    return {type(each.event).__name__ for each in applied}


def test_a_projector_takes_in_every_type():
    ignored = names(history()) - names(each for each in history() if each.wrote)
    read_from_the_log = {"LedgerCreated", "FieldsErased", "MergeUsed"}
    assert ignored == read_from_the_log, (
        "add a case to projections/graph/projector.py, sessions.py or transcripts.py"
    )


def test_history_can_tell_every_type():
    untold = {each.__name__ for each in events.EVENT_TYPES if each not in event_text._ACTIONS}
    assert not untold, "add it to _ACTIONS in commands/history/event_text.py"


def test_history_says_more_of_each_event_than_its_id():
    def is_bare(each):
        state = each.state.at(each.record.seq, below_floor=True)
        return event_text.event_row(state, each.record).text == each.event.id

    assert not names(filter(is_bare, history())), "add a case in commands/history/event_text.py"


def test_each_type_is_allowed_in_the_dataset_that_it_is_for():
    refused = names(each for each in history() if not belongs(each.event, each.dataset))
    assert not refused, "list it in commands/runtime/allowed_events.py"


def test_undo_knows_each_type_that_hides_other_things():
    def hides_others(each):
        before, after = (each.state.at(each.record.seq - step) for step in (1, 0))
        old, new = before.row(each.event.id), after.row(each.event.id)
        hidden = old and new and new.forgotten and not old.forgotten
        return hidden and any(dependents(after, each.event.id))

    unknown = (each for each in history() if not isinstance(each.event, undo_conflicts._HIDING))
    # A cue, and a session's turns and entries, have no name that an undo could give back twice.
    assert names(filter(hides_others, unknown)) == {"CueRemoved", "SessionForgotten"}, (
        "add it to _HIDING in commands/history/undo_conflicts.py"
    )


def test_erasing_an_entity_takes_each_text_that_is_attached_to_it():
    def is_left(each):
        state = each.state.at(each.record.seq)
        entities = filter(None, (state.graph.row(id, Entity) for id in ids_in(each.event)))
        targets = (entity_target(state, row.name) for row in entities if row.name != events.ERASED)
        return any(each.event.id not in target.subjects for target in targets)

    with_text = (each for each in history() if text_fields(type(each.event)))
    # A turn only stood at a step, and is not about it. Every erasure takes an import's digests.
    assert names(filter(is_left, with_text)) == {"TurnAdded", "ItemsImported"}, (
        "reach its row in entity_target, in commands/erasure/targets.py"
    )
