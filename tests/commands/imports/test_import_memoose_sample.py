"""The sample that the real memoose wrote reads as its README says."""

import shutil

import pytest

from support.facts import triples
from support.memoose_store import reasons
from support.prerequisites import shared

LESSON = "Set a lock timeout before migrations"


@pytest.fixture
def sample(tmp_path):
    return shutil.copy(shared("data/stores/memoose.sqlite"), tmp_path)


@pytest.fixture
def imported(memory, clock, sample):
    clock.set("2027-01-01T00:00:00")
    return memory.import_(sample)


def facts(memory, source, relation, **when):
    found = memory.get_graph(include_superseded=not when, **when).facts
    return {row.target: row for row in found if (row.source, row.relation) == (source, relation)}


def test_the_counts_are_the_stores_and_a_second_import_appends_nothing(memory, imported, sample):
    assert imported.kind == "memoose"
    assert imported.added == {
        **{"ontologies": 1, "types": 3, "functional relations": 2, "entities": 21},
        **{"merged names": 1, "notes": 3, "facts": 23, "supersessions": 4, "contradictions": 1},
        **{"sessions": 3, "turns": 11, "context entries": 4, "lessons": 1, "dismissals": 1},
        "summaries": 1,
    }
    assert reasons(imported.changed) == {"a fact whose valid_to has passed is not current": 1}
    assert imported.skipped == []
    graph = memory.get_graph(include_superseded=True)
    assert (len(graph.entities), len(graph.facts)) == (21, 23)
    assert sum(row.superseded for row in graph.facts) == 4
    again = memory.import_(sample)
    assert (again.seq, again.present) == (imported.seq, imported.added)
    assert memory.replay(include_superseded=True).facts == graph.facts


def test_the_ontology(memory, imported):
    ontology = memory.describe_ontology()
    assert sorted(ontology.functional_relations) == ["deployed_in", "owned_by"]
    assert [(t.name, t.parent, t.aliases) for t in ontology.entity_types[18:]] == [
        ("ApiEndpoint", "Component", ["route"]),
        ("Microservice", "System", ["micro service"]),
        ("QueueWorker", "Microservice", ["queue worker"]),
    ]
    sources = memory.call("describe_ontology")["ontology_sources"]
    assert [(s["name"], s["format"], s["class_count"]) for s in sources] == [("ops", "turtle", 2)]


def test_current_values_and_their_past(memory, imported):
    owners = facts(memory, "billing-service", "owned_by")
    assert {name: (row.valid_from, row.valid_to, row.status) for name, row in owners.items()} == {
        "Mara Quill": ("2026-09-01", None, "current"),
        "Ines Varga": ("2025-01-15", None, "superseded"),
        "Tomas Reyl": ("2026-03-01", None, "superseded"),
    }
    assert list(facts(memory, "billing-service", "owned_by", valid_at="2026-04")) == ["Tomas Reyl"]
    assert owners["Mara Quill"].evidence == "user said 2026-09-02"
    places = facts(memory, "auth-service", "deployed_in")
    assert {name: (row.valid_from, row.status) for name, row in places.items()} == {
        "eu-central-1": ("2026-09-10", "current"),
        "eu-west-1": ("2026-02-01", "superseded"),
    }
    queues = facts(memory, "invoice-worker", "runs_on")
    assert queues["Dramatiq"].status == "current"
    assert queues["Celery"].superseded_by == queues["Dramatiq"].id
    assert "Moved off Celery." in str(memory.history(relation_id=queues["Celery"].id))
    redis = facts(memory, "auth-service", "uses")["Redis"]
    assert (redis.valid_from, redis.valid_to) == ("2026-01-01", "2026-06-30")
    assert (redis.status, redis.superseded) == ("expired", False)


def test_the_upkeep_that_was_done_stays_done(memory, imported):
    retained = facts(memory, "billing-service", "retains_logs_for")
    assert {name: row.contested for name, row in retained.items()} == {
        "30 days": True,
        "90 days": True,
    }
    work = memory.maintain()
    assert [row.confidence for row in work.open_contradictions] == [0.9]
    auth = next(row for row in memory.get_graph().entities if row.name == "auth-service")
    assert [row.key for row in work.dismissed] == [f"hotspot:{auth.id}:uses"]
    assert [row.id for row in work.undistilled_sessions] == ["s1"]
    buckets = memory.global_context().buckets
    assert len(buckets) == 9
    assert [(row.label, row.stale) for row in buckets if row.summary] == [("System", False)]
    more = [{"source": "auth-service", "name": "uses", "target": "Celery"}]
    assert memory.remember(relations=more).hotspots == []


def test_names_mentions_weights_and_notes(memory, imported):
    entities = {row.name: row for row in memory.get_graph().entities}
    assert entities["PostgreSQL"].aliases == ["Postgres SQL"]
    assert "auth-service uses PostgreSQL" in triples(memory.get_graph().facts)
    assert {name: row.mentions for name, row in entities.items() if row.mentions != 1} == {
        "auth-service": 2,
        "PostgreSQL": 2,
        "Tomas Reyl": 2,
    }
    assert entities["Zoë Åberg"].description.startswith("数据库负责人")
    assert entities["POST /v1/refunds"].type == "ApiEndpoint"
    rated = memory.session_set_context(
        session_id="s3", section="feedback", content="+billing-service +Celery +Redis"
    )
    assert rated.weights == {"billing-service": 1.5, "Celery": 1.0, "Redis": 1.25}
    assert [row.source for row in memory.recall('"Kickoff notes"').chunks] == ["notes/kickoff.md"]
    memory.forget(relation_id=facts(memory, "billing-service", "owned_by")["Mara Quill"].id)
    assert memory.recall('"Kickoff notes"').chunks == []


def test_what_was_forgotten_is_nowhere_in_the_ledger(memory, imported, tmp_path):
    memory.export(path=tmp_path / "all.jsonl")
    ledger = (tmp_path / "all.jsonl").read_text()
    assert "Mara Quill" in ledger
    assert [
        word for word in ("Lee Contractor", "reviewed", "dislikes", '"tmp"') if word in ledger
    ] == []


def test_transitions_keep_their_guidance_and_counts(memory, imported):
    ways = {(row.source, row.target): row for row in memory.guidance("run tests").transitions}
    assert {way: (row.outcomes.succeeded, row.outcomes.failed) for way, row in ways.items()} == {
        ("run tests", "apply migration"): (1, 1),
        ("apply migration", "deploy"): (1, 0),
        ("run tests", "fix failing test"): (0, 1),
        ("fix failing test", "run tests"): (0, 1),
    }
    first = ways["run tests", "apply migration"]
    assert (first.condition, first.advice, first.pitfall) == (
        "all tests pass",
        "take a snapshot first",
        "migrating at peak hours",
    )


def test_sessions_context_and_the_lesson(memory, imported):
    sessions = memory.list_sessions().sessions
    assert [(s.id, s.outcome, bool(s.ended_at), bool(s.distilled_at)) for s in sessions] == [
        ("s3", None, False, False),
        ("s2", "failed", True, True),
        ("s1", "succeeded", True, False),
    ]
    assert sessions[-1].started_at.startswith("2026-12-25T05:14:27")
    assert memory.session_end(session_id="s3").trace == ["run tests"]
    assert [
        (e.section, e.content, e.confidence) for e in memory.session_get(session_id="s1").context
    ] == [
        ("rules", "Never deploy on Fridays.", 1.0),
        ("preferences", "Small pull requests.", 0.8),
        ("feedback", "+billing-service -Celery", 1.0),
    ]
    assert "Deploy only on Tuesdays." in str(memory.log(limit=200))
    assert sorted(facts(memory, LESSON, "applies_to")) == ["PostgreSQL", "billing-service"]
    memory.forget(entity="PostgreSQL")
    assert [(row.title, row.session_id) for row in memory.session_start().recent_lessons] == [
        (LESSON, "s2")
    ]
