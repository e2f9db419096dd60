"""Procedures: transitions, guidance, and outcomes counted from the sessions' traces."""

import msgspec
import pytest

from mnemolog.commands import Memory
from mnemolog.ledger.errors import InvalidInput, NotFound
from support.facts import tell

NEVER = (0, 0, 0)


@pytest.fixture(autouse=True)
def ways(memory):
    """Each transition's id, by its two ends."""
    pairs = ("build test", "test fix", "fix test", "test deploy", "deploy announce")
    return {pair: link(memory, *pair.split()) for pair in pairs}


def link(memory, source, target, **details):
    return tell(memory, f"{source}:Procedure --leads_to--> {target}:Procedure", **details)


def walk(memory, session, steps, outcome=None):
    for step in steps.split():
        memory.session_add_turn(session_id=session, role="assistant", text="on it", position=step)
    return memory.session_end(session_id=session, outcome=outcome) if outcome else None


def shown(rows):
    return [f"{row.hop} {row.source} {row.target}" for row in rows]


def counts(memory, step="build", **options):
    rows = memory.guidance(step, **options).transitions
    return {f"{row.source} {row.target}": msgspec.structs.astuple(row.outcomes) for row in rows}


def test_guidance_looks_two_hops_ahead_with_the_newest_way_first(memory):
    assert shown(memory.guidance("Build").transitions) == [
        *("1 build test", "2 test deploy", "2 test fix")
    ]
    assert shown(memory.guidance("build", hops=1).transitions) == ["1 build test"]
    assert shown(memory.guidance("test", per_hop=1).transitions) == [
        *("1 test deploy", "2 deploy announce")
    ]
    assert memory.guidance("announce").transitions == []


def test_a_way_back_is_shown_and_not_followed_again(memory):
    rows = shown(memory.guidance("test", hops=4).transitions)
    assert rows == ["1 test deploy", "1 test fix", "2 deploy announce", "2 fix test"]


def test_a_transition_keeps_what_a_restatement_leaves_out(memory, ways):
    link(memory, "build", "test", condition="it compiles", advice="run all", pitfall="old cache")
    link(memory, "build", "test", advice="run the quick ones")
    row = memory.guidance("build").transitions[0]
    assert row.id == ways["build test"]
    assert (row.condition, row.advice, row.pitfall) == (
        "it compiles",
        "run the quick ones",
        "old cache",
    )


def test_advice_belongs_between_two_procedures(memory):
    with pytest.raises(InvalidInput, match="between two Procedures"):
        tell(memory, "build --uses--> make:Technology", advice="use -j")


def test_only_a_fact_that_holds_between_two_steps_is_a_way_on(memory, ways):
    tell(memory, "build --uses--> make:Technology")
    tell(memory, "build --contradicts--> announce")
    link(memory, "build", "fix", valid_to="2020")
    link(memory, "build", "deploy", valid_from="2031")
    memory.supersede(
        old_relation_id=ways["build test"], new_relation_id=link(memory, "build", "lint"), reason=""
    )
    assert shown(memory.guidance("build").transitions) == ["1 build lint"]


def test_a_turn_at_a_step_gets_its_guidance_and_extends_the_trace(memory):
    turn = memory.session_add_turn(session_id="s", role="assistant", text="go", position="TEST")
    guided = memory.guidance("test")
    assert (turn.position, turn.guidance) == ("test", guided.transitions)
    assert memory.session_add_turn(session_id="s", role="user", text="and?").guidance is None
    got = memory.session_get(session_id="s")
    assert [(step.turn_id, step.name) for step in got.trace] == [(turn.turn_id, "test")]
    assert [each.position for each in got.turns] == [guided.procedure.id, None]


def test_an_unknown_step_suggests_the_nearest_step_and_stores_no_turn(memory):
    tell(memory, "deploy --uses--> deploys:Topic")
    for ask in (memory.guidance, lambda step: walk(memory, "s", step)):
        with pytest.raises(NotFound, match=r"did you mean 'deploy'\?"):
            ask("deplyo")
        with pytest.raises(InvalidInput, match="has the type Topic"):
            ask("deploys")
    assert memory.list_sessions().sessions == []


def test_each_ended_session_counts_once_for_each_transition_it_took(memory, ways):
    ended = walk(memory, "a", "build build test fix test fix test deploy", "succeeded")
    taken = ("build test", "test fix", "fix test", "test deploy")
    assert ended.transitions_counted == [ways[pair] for pair in taken]
    walk(memory, "b", "build test deploy", "failed")
    walk(memory, "c", "build test", "abandoned")
    walk(memory, "still open", "build test")
    walk(memory, "no outcome", "build test")
    assert memory.session_end(session_id="no outcome").transitions_counted == []
    expected = {"build test": (1, 1, 1), "test deploy": (1, 1, 0), "test fix": (1, 0, 0)}
    assert counts(memory) == expected
    memory.rebuild()
    assert counts(memory) == expected
    [recalled] = [fact for fact in memory.recall("build").facts if fact.source == "build"]
    assert msgspec.structs.astuple(recalled.outcomes) == (1, 1, 1)


def test_ending_twice_counts_once_and_the_last_outcome_wins(memory):
    walk(memory, "s", "build test", "succeeded")
    memory.session_end(session_id="s", outcome="succeeded")
    assert counts(memory)["build test"] == (1, 0, 0)
    corrected = memory.session_end(session_id="s", outcome="failed")
    assert counts(memory)["build test"] == (0, 1, 0)
    memory.undo(seq=corrected.seq)
    assert counts(memory)["build test"] == (1, 0, 0)


def test_steps_after_the_end_count_only_when_the_session_ends_again(memory):
    walk(memory, "s", "build test", "succeeded")
    walk(memory, "s", "deploy")
    memory.publish_lessons(session_id="s", lessons=[])
    assert counts(memory) == {"build test": (1, 0, 0), "test deploy": NEVER, "test fix": NEVER}
    again = memory.session_end(session_id="s", outcome="succeeded")
    assert counts(memory)["test deploy"] == (1, 0, 0)
    memory.undo(seq=again.seq)
    assert counts(memory)["test deploy"] == NEVER


def test_a_move_makes_no_transition_but_counts_once_there_is_one(memory):
    assert walk(memory, "s", "build deploy", "failed").transitions_counted == []
    assert "build deploy" not in counts(memory)
    link(memory, "build", "deploy")
    assert counts(memory)["build deploy"] == (0, 1, 0)


def test_a_forgotten_session_no_longer_counts(memory):
    walk(memory, "s", "build test", "failed")
    memory.forget(session_id="s")
    assert counts(memory)["build test"] == NEVER


def test_a_forgotten_step_leaves_a_gap_that_is_no_shortcut(memory):
    link(memory, "build", "deploy")
    walk(memory, "s", "build test deploy", "succeeded")
    memory.forget(entity="test")
    assert counts(memory, hops=1) == {"build deploy": NEVER}
    got = memory.session_get(session_id="s")
    assert [step.name for step in got.trace] == ["build", "deploy"]
    assert got.turns[1].position is None
    with pytest.raises(NotFound):
        memory.guidance("test")


def test_merged_steps_pool_their_ways_and_their_counts(memory):
    link(memory, "compile", "test")
    link(memory, "compile", "build")
    walk(memory, "a", "build test", "succeeded")
    walk(memory, "b", "compile test compile build test", "failed")
    memory.merge_entities(keep="build", drop="compile")
    assert shown(memory.guidance("compile", hops=1).transitions) == ["1 build test"]
    assert counts(memory)["build test"] == (1, 1, 0)
    assert {step.name for step in memory.session_get(session_id="b").trace} == {"build", "test"}


def test_guidance_as_of_an_earlier_point_is_what_it_was(memory):
    walk(memory, "a", "build test", "succeeded")
    then = memory.guidance("build")
    link(memory, "build", "test", advice="new advice")
    walk(memory, "b", "build test", "failed")
    memory.forget(entity="fix")
    assert memory.guidance("build", as_of=f"@{then.seq}") == then != memory.guidance("build")


def test_a_dismissed_transition_comes_with_its_reason(memory, ways):
    memory.dismiss_candidate(key=f"transition:{ways['test fix']}", reason="revert instead")
    assert [row.reason for row in memory.guidance("test").dismissed] == ["revert instead"]
    assert memory.guidance("deploy").dismissed == []


def test_guidance_from_a_forgotten_step_has_no_later_pages(memory):
    token = memory.guidance("build", max_bytes=512).continuation
    assert memory.continue_result(token=token).transitions
    memory.forget(entity="build")
    assert memory.continue_result(token=token).transitions == []


def test_the_steps_are_listed_by_name_with_their_own_ways_on(memory):
    tell(memory, "test --uses--> pytest:Technology")
    walk(memory, "one", "build test fix", "failed")
    listed = {row.name: row.transitions for row in memory.list_procedures().procedures}
    assert list(listed) == ["announce", "build", "deploy", "fix", "test"]
    assert listed["announce"] == []
    assert [(row.target, row.outcomes.failed) for row in listed["test"]] == [
        *(("deploy", 0), ("fix", 1))
    ]


def test_the_list_of_steps_is_bounded_and_leaves_out_the_forgotten(memory):
    memory.forget(entity="announce")
    listed = memory.list_procedures(limit=2)
    assert ([row.name for row in listed.procedures], listed.count) == (["build", "deploy"], 4)
    assert len(memory.list_procedures(per_step=1).procedures[-1].transitions) == 1


def test_a_session_that_ends_twice_at_one_instant_counts_its_later_moves(clock):
    clock.advance(days=1)
    stopped = clock.now
    memory = Memory(clock=lambda: stopped)
    tell(memory, "wash:Procedure --then--> dry:Procedure")
    for step in ("wash", "dry"):
        memory.session_add_turn(session_id="s", role="assistant", text="on it", position=step)
        memory.session_end(session_id="s", outcome="succeeded")
    [way] = memory.guidance(procedure="wash").transitions
    assert way.outcomes.succeeded == 1
