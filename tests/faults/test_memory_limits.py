"""Native libraries abort where Python would raise, so each limit is tried in a real process."""

import json
import resource

import pytest

from support.capped import run_capped, serving
from support.cli import output_of
from support.facts import arguments_for

FACT = "billing:System --uses--> Redis:Technology"
SPACE, DATA = resource.RLIMIT_AS, resource.RLIMIT_DATA


def assert_found(found):
    assert [fact["target"] for fact in found["facts"]] == ["Redis"]
    if found["embedder"] == "none":
        assert "memory limit" in found["warnings"][0]


@pytest.mark.parametrize(
    ("kind", "mebibytes", "has_room"),
    [
        (SPACE, 200, False),
        (SPACE, 250, False),
        (SPACE, 350, False),
        (SPACE, 512, None),
        (SPACE, 700, True),
        (DATA, 120, False),
    ],
)
def test_recall_uses_words_where_the_model_has_no_room(real_model, kind, mebibytes, has_room):
    output_of("remember", FACT)
    done = run_capped("--json", "recall", "billing", caps={kind: mebibytes << 20})
    assert done.returncode == 0, done.stderr
    assert_found(found := json.loads(done.stdout))
    assert has_room in (None, found["embedder"] != "none")


def test_too_little_even_for_words_is_a_refusal_and_no_damage():
    output_of("remember", FACT)
    done = run_capped("--json", "recall", "billing", caps={DATA: 60 << 20})
    assert done.returncode == 1
    assert "too little memory" in json.loads(done.stderr)["message"]


@pytest.mark.parametrize("mebibytes", [400, 600])
def test_a_server_goes_on_reading_and_writing(real_model, mebibytes):
    with serving({SPACE: mebibytes << 20}) as server:
        server.call("remember", arguments_for(FACT))
        for number in range(3):
            assert_found(server.call("recall", {"query": "billing"}))
            assert server.call("remember", {"source_text": f"Note {number}."})["seq"]
