"""Every operation, called with arguments drawn from its own schema, right and wrong."""

import shutil

import pytest
from hypothesis import strategies as st

from mnemolog.commands import Memory, MnemologError
from mnemolog.commands.execution.catalog import OPERATIONS
from mnemolog.commands.runtime.json_schema import input_schema
from support.agent_logs import claude_session
from support.facts import tell
from support.fuzzing import ODD_NUMBERS, ODD_TEXTS, fuzz, json_values

NAMES = ["billing", "Redis", "build", "ship", "uses", "System", "s", "s1", "user", "語" * 500]
TIMES = ["@0", "@2", "@99", "2025", "0001", "9999-12-31T23:59:59.999999", "yesterday"]
WRONG = json_values(ODD_TEXTS | st.just("\ud83d")) | st.just(float("nan"))


def drawn_from(schema, texts):
    match schema.get("type"):
        case _ if "enum" in schema:
            return st.sampled_from(schema["enum"])
        case "object" if "properties" in schema:
            fields = {key: drawn_from(each, texts) for key, each in schema["properties"].items()}
            required = {key: fields.pop(key) for key in schema.get("required", ())}
            return st.builds(dict.__or__, st.fixed_dictionaries(required), few_of(fields))
        case "object":
            return st.dictionaries(texts, json_values(), max_size=2)
        case "array":
            return st.lists(drawn_from(schema["items"], texts), max_size=2)
        case "integer" | "number":
            return ODD_NUMBERS | st.sampled_from([1, 3, 600])
        case "boolean":
            return st.booleans()
        case _:
            return texts


def few_of(fields):
    """With many at once, nearly every call would be refused for one of them."""
    pairs = [st.tuples(st.just(key), values) for key, values in fields.items()]
    return st.lists(st.one_of(pairs), max_size=3).map(dict) if pairs else st.just({})


@pytest.fixture
def words(memory, scratch_home):
    """Fills the store, and gives what its operations take as names."""
    told = tell(memory, "billing:System --uses--> Redis:Technology")
    steps = tell(memory, "build:Procedure --leads_to--> ship:Procedure")
    memory.session_add_turn(session_id="s", role="user", text="ship billing", position="build")
    claude_session(scratch_home, "s1", [("user", "ship billing")])
    (hit,) = memory.search_sessions(query="billing").hits
    return [*NAMES, told, steps, hit.pointer]


def test_a_call_is_answered_or_refused_and_leaves_a_sound_store(request, words, data_dir, clock):
    known = st.sampled_from(words)
    texts = st.one_of(known, st.sampled_from(NAMES[:7]), st.sampled_from(TIMES), ODD_TEXTS)
    calls = []
    for tool, operation in OPERATIONS.items():
        schema = input_schema(operation)
        wrong = few_of(dict.fromkeys(schema["properties"], WRONG))
        right = drawn_from(schema, texts)
        calls.append(st.tuples(st.just(tool), right | st.builds(dict.__or__, right, wrong)))

    @fuzz(request, 12, st.lists(st.one_of(calls), min_size=10, max_size=10))
    def _(history):
        copy = data_dir.with_name("copy")
        shutil.rmtree(copy, ignore_errors=True)
        memory = Memory(shutil.copytree(data_dir, copy), clock=clock)
        for tool, arguments in history:
            before = memory.log(limit=1).seq
            try:
                answer = memory.call(tool, arguments)
            except MnemologError as error:
                answer = error.as_json()
                assert answer["code"] not in ("damaged", "storage_failed"), answer
                assert str(error).encode().count(b"\n") == 0
                assert memory.log(limit=1).seq == before
            assert "seq" in answer or "code" in answer
        memory.call("recall", {"query": "billing"})
        memory.call("maintain")
