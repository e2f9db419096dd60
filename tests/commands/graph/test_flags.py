"""Every channel that shows a fact or a lesson gives the reasons to doubt it."""

from pathlib import Path

import pytest

from mnemolog.commands import Memory
from support.cli import output_of
from support.facts import tell
from support.hooks import context

WAY = "build:Procedure --leads_to--> billing service release:Procedure"
PROMPT = "what leads to the billing service release?"


@pytest.fixture
def memory():
    """On the system's clock, as the hooks are."""
    Path("ci.yml").write_text("build\nrelease\n")
    return Memory()


def written(command, name):
    output_of(f"{command} -o {name}")
    return Path(name).read_text()


CHANNELS = {
    "recall": lambda memory: output_of("recall release"),
    "graph": lambda memory: output_of("graph"),
    "replay": lambda memory: output_of("replay"),
    "hints": lambda memory: context("prompt", prompt=PROMPT, session_id="another"),
    "guidance": lambda memory: output_of("guidance build"),
    "a turn": lambda memory: output_of("session turn s --text Go --at build"),
    "a position": lambda memory: context("prompt", prompt="write a haiku"),
    "steps": lambda memory: str(memory.list_procedures()),
    "explore": lambda memory: str(memory.call("explore", {})),
    "contradictions": lambda memory: str(
        memory.contradiction_candidates(entity_names=["build"]).facts
    ),
    "markdown": lambda memory: written("export --format markdown", "memory.md"),
}


@pytest.mark.parametrize("channel", CHANNELS)
def test_a_facts_flags_are_in_every_channel(memory, channel):
    tell(memory, WAY, evidence="repo://ci.yml#L2")
    tell(memory, "build --leads_to--> stop:Procedure")
    memory.session_add_turn(session_id="c1", role="user", text="Go.", position="build")
    first, second = (row.id for row in memory.guidance(procedure="build").transitions)
    memory.mark_contradiction(first_relation_id=first, second_relation_id=second, reason="One.")
    assert "evidence changed" not in CHANNELS[channel](memory)
    Path("memory.md").unlink(missing_ok=True)
    Path("ci.yml").write_text("build\nstop\n")
    shown = CHANNELS[channel](memory)
    assert "evidence changed" in shown
    assert "contested" in shown


def test_so_are_a_lessons_and_a_rules(memory):
    tell(memory, WAY)
    lesson = {
        "title": "Drain the kafka queue",
        "text": "Or jobs are lost.",
        "applies_to": ["build"],
    }
    memory.publish_lessons(lessons=[lesson | {"evidence": "repo://ci.yml#L2"}])
    memory.session_set_context(session_id="s", section="rules", content="Sign.", confidence=0.4)
    Path("ci.yml").unlink()
    for shown in (
        context("session-start"),
        output_of("session start"),
        output_of("recall --mode rules kafka"),
        written("export --format markdown", "memory.md").partition("## Rules")[2],
    ):
        assert "evidence missing" in shown
        assert "confidence 0.40" in shown
    assert "evidence missing" in context("prompt", session_id="c2", prompt="drain the kafka queue?")


def test_a_hint_owns_up_to_a_low_confidence(memory):
    tell(memory, WAY, confidence=0.3)
    assert "(low confidence)" in context("prompt", prompt=PROMPT)
