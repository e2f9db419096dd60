"""Global context: a summary goes stale with its facts, and vanishes with what is forgotten."""

import pytest

from mnemolog.commands.upkeep.summaries import BUCKET_ENTITIES
from mnemolog.ledger.errors import InvalidInput, NotFound
from support.facts import arguments_for, tell

SYSTEMS, TEXT = "bucket:System:0", "Ana took the api over from Zed."


def shown(memory):
    row = next(row for row in memory.global_context().buckets if row.id == SYSTEMS)
    return row.summary, row.stale


def due(memory):
    return [each.bucket_id for each in memory.memify_candidates(kind="stale_summaries").candidates]


def api(memory, **details):
    return memory.remember(entities=[{"name": "api", "type": "System", **details}])


@pytest.fixture
def facts(memory):
    api(memory, observations=["Restarts nightly."])
    zed = tell(memory, "api --owned_by--> Zed:Person", valid_from="2020", valid_to="2021")
    ana = tell(memory, "api --owned_by--> Ana:Person", valid_to="2026")
    tell(memory, "web:System --calls--> api")
    memory.set_bucket_summary(bucket_id=SYSTEMS, summary=TEXT)
    return {"Zed": zed, "Ana": ana}


def test_a_bucket_is_due_until_it_is_summarized(memory):
    api(memory, observations=["Restarts nightly."])
    tell(memory, "web:System --calls--> api")
    [item] = memory.memify_candidates(kind="stale_summaries").candidates
    assert [entity.name for entity in item.entities] == ["api", "web"]
    assert (item.facts, item.observations) == (["web --calls--> api"], ["api: Restarts nightly."])
    assert (shown(memory), memory.global_context().stale_count) == ((None, True), 1)
    seq = memory.set_bucket_summary(bucket_id=SYSTEMS, summary=TEXT).seq
    assert (shown(memory), due(memory)) == ((TEXT, False), [])
    assert memory.set_bucket_summary(bucket_id=SYSTEMS, summary=TEXT).seq == seq


@pytest.mark.parametrize(
    "change", ["fact", "wording", "member", "description", "observation", "expiry", "merge"]
)
def test_a_change_makes_it_stale_until_it_is_stored_again(memory, clock, facts, change):
    {
        "fact": lambda: tell(memory, "api --written_in--> Go:Technology"),
        "wording": lambda: tell(memory, "web --calls--> api", description="Over gRPC."),
        "member": lambda: memory.remember(entities=[{"name": "db", "type": "System"}]),
        "description": lambda: api(memory, description="Public."),
        "observation": lambda: api(memory, observations=["Slow."]),
        "expiry": lambda: clock.set("2027-02-01"),
        "merge": lambda: memory.merge_entities(keep="Zed", drop="Ana"),
    }[change]()
    assert (shown(memory), due(memory)[0]) == ((TEXT, True), SYSTEMS)
    memory.set_bucket_summary(bucket_id=SYSTEMS, summary=TEXT)
    assert shown(memory) == (TEXT, False)


def test_a_repeat_or_a_change_elsewhere_does_not(memory, facts):
    tell(memory, "web --calls--> api", evidence="https://example.com/trace")
    tell(memory, "Ana --lives_in--> Porto:Place")
    memory.forget(entity="Porto")
    assert shown(memory) == (TEXT, False)


@pytest.mark.parametrize(
    "what", ["member", "fact", "far end", "ended fact", "ended fact's far end", "observation"]
)
def test_forgetting_anything_that_it_may_repeat_removes_it(memory, facts, what):
    [observation] = (o for e in memory.get_graph().entities for o in e.observations)
    target = {
        "member": {"entity": "web"},
        "fact": {"relation_id": facts["Ana"]},
        "far end": {"entity": "Ana"},
        "ended fact": {"relation_id": facts["Zed"]},
        "ended fact's far end": {"entity": "Zed"},
        "observation": {"observation_id": observation.id},
    }[what]
    assert TEXT in str(memory.call("recall", {"query": "api", "mode": "summaries"}))
    seq = memory.forget(**target).seq
    assert shown(memory) == (None, True)
    assert TEXT not in str(memory.call("recall", {"query": "api", "mode": "summaries"}))
    memory.undo(seq=seq)
    assert shown(memory) == (TEXT, False)


def test_a_summary_written_after_forgetting_stays(memory, facts):
    memory.forget(entity="Zed")
    memory.set_bucket_summary(bucket_id=SYSTEMS, summary="Ana owns the api.")
    assert shown(memory) == ("Ana owns the api.", False)


def test_forgetting_in_one_bucket_leaves_the_next_alone(memory):
    memory.remember(entities=[{"name": f"s{n}", "type": "System"} for n in range(30)])
    memory.set_bucket_summary(bucket_id="bucket:System:1", summary="The last five.")
    memory.forget(entity="s0")
    assert [(row.label, row.members, row.stale) for row in memory.global_context().buckets] == [
        ("System 2", 5, False),
        ("System", BUCKET_ENTITIES - 1, True),
    ]


def test_a_full_bucket_fits_in_a_page_and_shows_every_member(memory):
    stated = [f"s{n}:System --rel{k}--> p{k}:Person" for n in range(25) for k in range(12)]
    memory.remember(**arguments_for(*stated, description="Some sixty characters of detail. " * 2))
    page = memory.memify_candidates(kind="stale_summaries", max_bytes=20_000)
    assert not page.truncated
    assert len({fact.split()[0] for fact in page.candidates[1].facts}) == 25


def test_refusals(memory, facts):
    with pytest.raises(NotFound, match="no bucket"):
        memory.set_bucket_summary(bucket_id="bucket:System:9", summary=TEXT)
    with pytest.raises(InvalidInput, match="blank"):
        memory.set_bucket_summary(bucket_id=SYSTEMS, summary=" ")
