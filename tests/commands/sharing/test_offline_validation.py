"""Which writes may wait for a stream that is out of reach, and which are refused at once."""

import pytest

from mnemolog.commands import Memory
from mnemolog.commands.compat.catalog import PROFILE_OPERATIONS
from mnemolog.commands.execution.catalog import OPERATIONS, stored_operation
from mnemolog.commands.execution.execute import execute
from mnemolog.commands.runtime.operation import Write
from mnemolog.ledger.errors import Conflict, InvalidInput
from support.facts import tell
from support.ledgers import workspace_of

LINK = {"source": "far", "name": "uses", "target": "Far away"}
TRIPLE = {"source": "far", "relation": "Uses", "target": "away"}
LESSON = {"title": "Lock first", "text": "It helps", "applies_to": ["far"]}
TURN = {"session_id": "s", "role": "user", "text": "hi", "position": "far"}
SEEN = [{"entity": "far", "texts": ["hot"]}]
PAIR = {"first_relation_id": "one", "second_relation_id": "two", "reason": "both"}
CLASS = "<urn:x:Queue> a <http://www.w3.org/2002/07/owl#Class> ."

# For each write: a call that suits what only another machine knows, and the changes that spoil it.
CALLS = {
    "remember": (
        {
            "entities": [{"name": "far"}, {"name": "near", "type": "their type"}],
            "relations": [LINK | {"advice": "slowly"}],
        },
        {
            "could be": {"relations": [LINK, LINK | {"valid_from": "03/06/2025"}]},
            "swap them": {"relations": [LINK | {"valid_from": "2025", "valid_to": "2020"}]},
            "not a relation name": {"relations": [LINK | {"name": "Uses"}]},
            "both ends": {"relations": [LINK | {"target": "far"}]},
            "cannot be blank": {"entities": [{"name": " ", "type": "Topic"}]},
            "nothing to remember": {"entities": [], "relations": []},
            "belong to a note": {"note_key": "key"},
        },
    ),
    "cross_connect": (
        {"relations": [LINK]},
        {"not a relation name": {"relations": [LINK, LINK | {"name": "Uses"}]}},
    ),
    "supersede": ({"old_relation_id": "one", "new_relation_id": "two", "reason": ""}, {}),
    "merge_entities": ({"keep": "far", "drop": "Far"}, {"are both": {"drop": "far"}}),
    "forget": ({"entity": "far"}, {"exactly one": {"note": "key"}}),
    "undo": ({"seq": 2}, {"starts the ledger": {"seq": 1}}),
    "add_entity_type": (
        {"name": "Queue", "description": "", "parent": "Theirs"},
        {
            "not a type name": {"name": "a queue"},
            "built-in": {"name": "Person"},
            "an alias cannot": {"aliases": [" "]},
        },
    ),
    "import_ontology": ({"text": CLASS}, {"format cannot": {"format": "yaml"}}),
    "declare_functional_relations": ({"names": ["uses"]}, {"not a relation": {"names": ["A b"]}}),
    "mark_contradiction": (
        PAIR,
        {"itself": {"second_relation_id": "one"}, "needs a reason": {"reason": " "}},
    ),
    "set_bucket_summary": ({"bucket_id": "b", "summary": "x"}, {"blank": {"summary": " "}}),
    "dismiss_candidate": ({"key": "hotspot:x", "reason": "no"}, {"not a candidate": {"key": "x"}}),
    "session_start": ({"session_id": "s"}, {"blank": {"session_id": " "}}),
    "session_add_turn": (
        TURN,
        {"could be": {"occurred_at": "03/06/2025"}, "session_id cannot": {"session_id": " "}},
    ),
    "session_set_context": (
        {"session_id": "s", "section": "rules", "content": "", "retire_entry_id": 99},
        {"an entry cannot": {"retire_entry_id": None}, "session_id cannot": {"session_id": " "}},
    ),
    "publish_lessons": (
        {"session_id": "s", "lessons": [LESSON]},
        {"has no text": {"lessons": [LESSON, {"title": "Next", "text": " "}]}},
    ),
    "session_end": ({"session_id": "s"}, {"blank": {"session_id": " "}}),
    "verbatim_create_entities": (
        {"entities": [{"name": "far", "type": "any"}]},
        {"erased name": {"entities": [{"name": "[erased]", "type": "any"}]}},
    ),
    "verbatim_create_relations": (
        {"relations": [TRIPLE]},
        {"erased name": {"relations": [TRIPLE | {"target": "[erased]"}]}},
    ),
    "verbatim_update_relation": ({"relation": TRIPLE}, {}),
    "verbatim_add_observations": ({"observations": SEEN}, {"over": {"observations": SEEN * 999}}),
    "verbatim_delete_entities": ({"names": ["far"]}, {}),
    "verbatim_delete_observations": ({"observations": SEEN}, {}),
    "verbatim_delete_relations": ({"relations": [TRIPLE]}, {}),
    "store_memories": (
        {"items": [{"text": "x"}]},
        {"erased id": {"items": [{"text": "x", "id": "[erased]"}]}},
    ),
    "update_memory": ({"id": "m", "text": "x"}, {}),
    "delete_memory": ({"id": "m"}, {}),
    "link_memories": ({"src": "m", "dst": "n", "rel": "Is", "weight": 3}, {}),
}


@pytest.fixture
def offline(nats_server):
    machine = Memory()
    tell(machine, "billing:System --owned_by--> Ines:Person")
    machine.share(url=f"{nats_server.url}/team")
    nats_server.stop()
    return machine


def test_every_write_has_a_case():
    declared = (OPERATIONS | PROFILE_OPERATIONS).items()
    assert set(CALLS) == {tool for tool, each in declared if issubclass(each, Write)}


@pytest.mark.parametrize("tool", CALLS)
def test_only_what_some_state_would_take_is_queued(offline, tool):
    (sound, spoilers), workspace = CALLS[tool], workspace_of(offline)
    for cause, change in spoilers.items():
        with pytest.raises((InvalidInput, Conflict), match=cause):
            execute(workspace, stored_operation(tool, Write), sound | change)
    assert execute(workspace, stored_operation(tool, Write), sound).queued
    assert offline.health().datasets[0].shared.waiting == 1


def test_a_refused_write_is_shown_without_its_empty_arguments(nats_server, offline):
    assert offline.remember(relations=[LINK | {"confidence": 0}]).queued
    nats_server.start()
    [row] = offline.sync().refused
    shown = '{"relations":[{"source":"far","name":"uses","target":"Far away","confidence":0.0}]}'
    assert row.arguments == shown
