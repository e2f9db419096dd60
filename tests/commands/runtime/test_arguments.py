"""How a caller's arguments become an operation, and the Python API that passes them on."""

import enum
import json
import keyword
import re

import pytest

from mnemolog.commands import EntityInput, Memory, MnemologError, RelationInput
from mnemolog.commands.execution.catalog import OPERATIONS
from mnemolog.commands.runtime.arguments import nearest, parse_arguments
from mnemolog.commands.runtime.limits import ITEMS_MAX, TEXT_CHARS_MAX
from mnemolog.ledger.errors import InvalidInput

BO = {"name": "Bo", "type": "Person"}


def parsed(tool, **arguments):
    return parse_arguments(OPERATIONS[tool], tool, arguments)


@pytest.mark.parametrize(
    "entities",
    [[BO], (BO,), BO, json.dumps([BO]), json.dumps(BO), [json.dumps(BO)], [EntityInput(**BO)]],
)
def test_a_list_may_come_in_any_harmless_form(entities):
    (entity,) = parsed("remember", entities=entities).entities
    assert isinstance(entity, EntityInput)
    assert (entity.name, entity.type, list(entity.observations)) == ("Bo", "Person", [])


def test_scalars_may_come_as_another_type():
    recall = parsed("recall", query=404, limit="3", explain="true", datasets="user", hops=None)
    assert (recall.query, recall.limit, recall.explain, recall.hops) == ("404", 3, True, 1)
    assert list(recall.datasets) == ["user"]


@pytest.mark.parametrize("text", ['{"a": 1}', "[1]", "null", "true", "007"])
def test_text_is_never_read_as_json(text):
    remember = parsed("remember", source_text=text, metadata={"key": text})
    assert (remember.source_text, remember.metadata) == (text, {"key": text})


def test_a_subclass_of_str_is_masked_like_any_text():
    word = enum.StrEnum("Word", {"SECRET": "secret"}).SECRET
    remember = parse_arguments(OPERATIONS["remember"], "remember", {"summary": word}, str.upper)
    assert remember.summary == "SECRET"


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"entities": [{"nme": "a"}]}, "entities[0] has no argument 'nme'; did you mean 'name'?"),
        ({"relations": [{"source": "a"}]}, "lacks a required argument; add name and target"),
        ({"entities": ["Bo"]}, "entities[0] takes an object with the keys name, type"),
        ({"entities": [None]}, "entities[0] must be an object, not null"),
        ({"entities": [{"name": "x" * 501}]}, "entities[0].name must be a string of length <= 500"),
        ({"entities": [BO] * (ITEMS_MAX + 1)}, "entities has 10,001 items"),
        ({"summary": ["x"]}, "summary must be a string, not a list"),
        ({"summary": "x" * (TEXT_CHARS_MAX + 1)}, "summary has 1,000,001 characters"),
        ({"retype": "maybe"}, "retype must be true or false, not a string"),
        ({"metadata": [1]}, "metadata must be an object, not a list"),
        ({"metadata": {"a": {1}}}, "metadata holds a set"),
        ({"metadata": {"a": float("nan")}}, "metadata holds nan"),
        ({"metadata": {"\udc80": 1}}, "metadata is not valid Unicode"),
        ({"metadata": nested(40)}, "nested over 32 deep"),
    ],
)
def test_a_refusal_says_where_and_why(arguments, message):
    with pytest.raises(InvalidInput, match=re.escape(message)):
        parsed("remember", **arguments)


def test_a_wrong_choice_lists_the_right_ones():
    with pytest.raises(InvalidInput, match=r"mode cannot be 'fuzzy'; use one of .*hybrid"):
        parsed("recall", query="x", mode="fuzzy")


@pytest.mark.parametrize(
    ("given", "meant"),
    [("biling", "billing"), ("ines", "Ines Costa"), ("Bob", "Bo"), ("nobody", None)],
)
def test_only_close_names_are_suggested(given, meant):
    hint = nearest(given, ["billing", "Ines Costa", "Bo"])
    assert hint == (f"did you mean {meant!r}? " if meant else "")


def test_memory_has_a_documented_method_for_each_operation():
    for name, operation in OPERATIONS.items():
        method = getattr(Memory, name + "_" * keyword.iskeyword(name))
        assert (method.__name__, method.__doc__) == (name, operation.__doc__)


def test_memory_takes_structs_or_dicts_and_gives_typed_results(memory):
    memory.remember(
        entities=[EntityInput("billing", "System"), BO],
        relations=[RelationInput("billing", "owned_by", "Bo", valid_from="2025")],
    )
    (fact,) = memory.recall("billing", limit=1).facts
    assert (fact.target, fact.valid_from) == ("Bo", "2025")
    assert memory.call("recall", {"query": "billing"})["facts"][0]["id"] == fact.id
    assert memory.log().events[0].channel == "python"


def test_memory_checks_what_a_constructor_does_not(memory):
    with pytest.raises(MnemologError, match=r"entities\[0\].name must be a string"):
        memory.remember(entities=[EntityInput(["Bo"], "Person")])
    with pytest.raises(MnemologError, match="did you mean 'limit'"):
        memory.recall("x", limt=1)
    with pytest.raises(TypeError, match=r"by name.*source_text"):
        memory.remember("a note")


def test_memorys_own_settings_come_before_the_environments(tmp_path, data_dir):
    Memory(tmp_path / "own").remember(source_text="kept apart")
    assert Memory(str(tmp_path / "own")).recall("apart").chunks
    assert not data_dir.exists()
