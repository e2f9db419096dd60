"""What a memoose store may hold beyond the tidy case, and imports into a dataset in use."""

import pytest

from mnemolog.ledger.errors import InvalidInput
from support.facts import tell, triples
from support.memoose_store import MemooseStore, day, reasons

DANGLING = "it refers to something that is no longer in the store"


@pytest.fixture
def store(tmp_path):
    (tmp_path / "theirs").mkdir()
    made = MemooseStore(tmp_path / "theirs" / "shop.sqlite")
    made.add("functional_relations", name="owned_by", declared_at=day(0))
    yield made
    made.database.close()


def current(memory, **when):
    return sorted(triples(memory.get_graph(**when).facts))


def entity(memory, name):
    return next(row for row in memory.get_graph().entities if row.name == name)


def ledger_text(memory, tmp_path):
    memory.export(path=tmp_path / "all.jsonl")
    return (tmp_path / "all.jsonl").read_text()


def test_a_live_store_is_read_with_its_log_and_left_as_it_is(memory, store):
    store.database.execute("PRAGMA journal_mode = WAL")
    store.fact("f", "api uses Redis")
    folder = store.path.parent
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert before["shop.sqlite-wal"]
    memory.import_(store.path)
    assert current(memory) == ["api uses Redis"]
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before


def test_a_store_at_rest_in_a_read_only_folder_gets_no_neighbours(memory, store):
    store.database.execute("PRAGMA journal_mode = WAL")
    store.fact("f", "api uses Redis")
    store.database.close()
    folder = store.path.parent
    folder.chmod(0o555)
    changed = folder.stat().st_mtime_ns
    assert memory.import_(store.path).added["facts"] == 1
    assert (list(folder.iterdir()), folder.stat().st_mtime_ns) == ([store.path], changed)
    folder.chmod(0o755)


def test_a_cut_or_foreign_file_is_refused_and_nothing_is_written(memory, store, tmp_path):
    store.fact("f", "api uses Redis")
    (tmp_path / "cut").write_bytes(store.path.read_bytes()[:20_000])
    with pytest.raises(InvalidInput, match="cannot be read as a database"):
        memory.import_(tmp_path / "cut")
    store.database.execute("ALTER TABLE relations DROP COLUMN target_id")
    with pytest.raises(InvalidInput, match=r"table relations .* no column target_id"):
        memory.import_(store.path)
    store.database.execute("DROP TABLE relations")
    with pytest.raises(InvalidInput, match="neither memoose nor mnestic"):
        memory.import_(store.path)
    assert memory.get_graph().seq == 0


def test_an_older_schema_imports_with_its_times(memory, tmp_path):
    added = ("condition", "advice", "pitfall", "succeeded", "failed", "abandoned", "outcome")
    old = MemooseStore(tmp_path / "old", without=(*added, "position", "lessons", "provenance"))
    old.fact("f", "api uses Redis", on=9)
    old.add("sessions", id="s", started_at=day(1), ended_at=day(3))
    old.turn(1, "s", on=2)
    old.database.close()
    assert memory.import_(old.path).skipped == []
    assert current(memory, valid_at="2026-01-09") == []
    assert current(memory, valid_at="2026-01-10") == ["api uses Redis"]
    assert memory.session_get(session_id="s").session.ended_at == "2026-01-04T00:00:00Z"


def test_bad_rows_and_dangling_ids_are_reported_and_the_rest_is_taken(memory, store):
    store.fact("f", "api uses Redis")
    store.fact("lost", "api uses Redis", target_id="nothing")
    store.fact("timeless", "api calls Redis", created_at="soon")
    store.add("entity_types", name="Odd", aliases="[")
    store.add("entity_types", name="Child", parent="Missing", aliases=["person", "kid"])
    store.entity("thing", "Undefined")
    sides = {"first_relation_id": "f", "second_relation_id": "gone"}
    store.add("contradictions", id="c", created_at=day(2), **sides)
    store.add("sessions", id="s", started_at=day(1))
    store.turn(1, "s", on=2, position="gone")
    store.turn(2, "s", on=2, role="robot")
    report = memory.import_(store.path)
    assert reasons(report.skipped) == {"the row is not valid": 3, DANGLING: 2}
    assert "relations row 3: created_at" in report.skipped[0].examples[0]
    assert len(report.changed) == 4
    assert current(memory) == ["api uses Redis"]
    assert memory.describe_ontology().entity_types[-1].aliases == ["kid"]
    assert entity(memory, "thing").type == "Concept"
    assert [turn.text for turn in memory.session_get(session_id="s").turns] == ["Turn 1."]


def test_a_doubled_triple_is_one_fact_with_both_evidences(memory, store):
    store.fact("a", "api uses Redis", evidence="one")
    store.fact("b", "api uses Redis", on=2, evidence="two")
    store.supersede("a", "gone", on=3, reason="by hand")
    report = memory.import_(store.path)
    assert [row.all_evidence for row in memory.get_graph().facts] == [["one", "two"]]
    assert reasons(report.changed) == {"a fact that a merge had doubled is kept once": 1}


def test_dates_are_read_as_people_write_them_or_kept_as_words(memory, store):
    store.fact("a", "api uses A", valid_from="2025/06/03")
    store.fact("b", "api uses B", valid_from="last spring", valid_to="2027")
    store.fact("c", "api uses C", valid_from="2025", valid_to="2024")
    report = memory.import_(store.path)
    assert [(f.valid_from, f.valid_to, f.metadata) for f in memory.get_graph().facts] == [
        ("2025-06-03", None, None),
        (None, "2027", {"valid_from": "last spring"}),
        ("2025", None, {"valid_to": "2024"}),
    ]
    assert report.changed[0].count == 2


@pytest.mark.parametrize(
    ("ann", "bob", "owner"),
    [
        (None, None, "Bob"),
        (None, "2025-01", "Bob"),  # the later write wins there, though it starts earlier
        ("2026-05", None, "Bob"),
        ("2025-01", "2025-01", "Bob"),
        ("2025-01", "2031", "Ann"),  # memoose's flaws: the future is current,
        ("2025-11-01", "2025/02/01", "Ann"),  # and dates are compared as text
    ],
)
def test_the_current_value_where_memoose_chose_bob(memory, store, ann, bob, owner):
    store.fact("a", "api owned_by Ann", on=1, valid_from=ann)
    store.fact("b", "api owned_by Bob", on=2, valid_from=bob)
    store.supersede("a", "b", on=2)
    report = memory.import_(store.path)
    assert current(memory) == [f"api owned_by {owner}"]
    assert bool(report.changed) == (owner != "Bob")


@pytest.mark.parametrize("in_between", [False, True])
def test_an_owner_who_came_back_is_current(memory, store, in_between):
    for on, name in enumerate(("Ann", "Bob", "Cy"), 1):
        store.fact(name, f"api owned_by {name}", on=on)
    store.supersede("Ann", "Bob", on=2)
    store.supersede("Bob", "Cy", on=3)
    if in_between:
        memory.import_(store.path)
    store.revive("Ann", on=9)
    store.supersede("Cy", "Ann", on=9)
    memory.import_(store.path)
    assert current(memory) == ["api owned_by Ann"]
    assert current(memory, valid_at="2026-01-06") == ["api owned_by Cy"]


def test_a_fact_stays_ended_when_its_successor_was_forgotten(memory, store):
    store.fact("a", "api owned_by Ann")
    store.supersede("a", "gone", on=5)
    memory.import_(store.path)
    assert current(memory) == []
    assert current(memory, valid_at="2026-01-03") == ["api owned_by Ann"]


def test_text_that_outlived_a_forget_is_left_behind(memory, store, tmp_path):
    store.fact("f", "api uses Redis")
    store.log("create", "lee", on=2, name="Lee")
    store.log("assert", "r", on=3, fact="api --hates--> Redis: Truly.")
    store.log("create", "lesson", on=4, name="Never nap")
    store.log("forget", "lee", on=5, name="Lee")
    store.log("forget", "r", on=5)
    store.log("forget", "lesson", on=5, name="Never nap")
    store.log("dismiss", "hotspot:api:uses", on=4, reason="Lee said so.")
    for id, on, text in [
        ("one", 2, "LEE earns little."),
        ("two", 3, "The api hates Redis."),
        ("three", 4, "Naps cost time."),
        ("four", 2, "Sleep is for the fleet."),
    ]:
        store.add("chunks", id=id, text=text, created_at=day(on) + 1)
    taught = {"title": "Never nap", "text": "Naps cost time.", "accepted_at": day(4)}
    store.add("lessons", id="l", entity_id="lesson", chunk_id="three", **taught)
    store.add("context_buckets", id="b", member_ids=["api"], summary="By Lee.", updated_at=day(4))
    report = memory.import_(store.path)
    assert reasons(report.skipped) == {"it repeats something that was forgotten": 5, DANGLING: 1}
    ledger = ledger_text(memory, tmp_path)
    assert "Sleep is for the fleet." in ledger
    assert [word for word in ("LEE", "Lee", "hates", "Naps", "Never") if word in ledger] == []


def test_ids_in_dismissals_and_contradictions_are_translated(memory, store):
    store.entity("web app")
    store.entity("web-app")
    store.log("dismiss", "consolidate:web app:web-app", on=2, reason="They differ.")
    store.log("dismiss", "hotspot:gone:uses", on=2, reason="Fine.")
    store.fact("a", "api uses Redis")
    store.fact("b", "cron bans Redis")
    store.fact("link", "api contradicts cron", evidence="contradiction:c")
    sides = {"first_relation_id": "a", "second_relation_id": "b"}
    store.add("contradictions", id="c", reason="Which?", created_at=day(2), **sides)
    assert reasons(memory.import_(store.path).skipped) == {DANGLING: 1}
    work = memory.maintain()
    assert (work.consolidate, [row.reason for row in work.dismissed]) == ([], ["They differ."])
    assert memory.get_graph().facts[-1].evidence == work.open_contradictions[0].key


def test_outcomes_are_the_counters_but_for_a_repeated_end(memory, store):
    store.entity("build", "Procedure")
    store.entity("ship", "Procedure")
    store.fact("way", "build leads_to ship", succeeded=2, failed=1)
    store.log("merge_entities", "ship", on=4, dropped="old", dropped_name="release")
    store.add("sessions", id="s", started_at=day(1), ended_at=day(3), outcome="succeeded")
    store.turn(1, "s", on=2, position="build")
    store.turn(2, "s", on=2, position="old")
    for session, outcome in [("s", "succeeded"), ("s", "succeeded"), ("gone", "failed")]:
        store.log("traverse", "way", on=3, session_id=session, outcome=outcome)
    assert reasons(memory.import_(store.path).changed) == {
        "a session that was ended again counts once": 1,
        "an outcome whose session is gone gets a stand-in": 1,
    }
    store.set("relations", "way", succeeded=3)
    store.add("sessions", id="t", started_at=day(5), ended_at=day(7), outcome="succeeded")
    store.turn(3, "t", on=6, position="build")
    store.turn(4, "t", on=6, position="ship")
    memory.import_(store.path)
    outcomes = memory.guidance("build").transitions[0].outcomes
    assert (outcomes.succeeded, outcomes.failed, outcomes.abandoned) == (2, 1, 0)


def test_a_dataset_in_use_keeps_its_own_and_gains_the_rest(memory, store):
    memory.remember(entities=[{"name": "API", "type": "System", "description": "Ours."}])
    tell(memory, "API --uses--> Redis:Technology", evidence="ours")
    tell(memory, "API --owned_by--> Zed:Person")
    tell(memory, "API --runs_on--> Celery:Technology")
    memory.session_add_turn(session_id="s", role="user", text="Ours.")
    store.entity("api", "Component", description="Theirs.")
    store.fact("f", "api uses Redis", evidence="theirs")
    store.fact("o", "api owned_by Ann")
    store.fact("c", "api runs_on Celery")
    store.supersede("c", "f", on=2, reason="by hand")
    store.add("sessions", id="s", started_at=day(1))
    store.turn(1, "s", on=2)
    memory.import_(store.path)
    api = entity(memory, "API")
    assert (api.type, api.description) == ("System", "Ours.")
    assert [row.text for row in api.observations] == ["Theirs."]
    assert current(memory) == ["API owned_by Zed", "API runs_on Celery", "API uses Redis"]
    assert memory.get_graph().facts[0].all_evidence == ["ours", "theirs"]
    assert [(s.id, s.turns) for s in memory.list_sessions().sessions] == [("s-2", 1), ("s", 1)]


def test_a_later_copy_adds_what_is_new_and_nothing_that_was_forgotten_here(memory, store):
    store.fact("a", "api uses Redis", evidence="one")
    store.fact("b", "api uses Kafka")
    store.add("sessions", id="s", started_at=day(1))
    store.turn(1, "s", on=2)
    rule = {"section": "rules", "content": "Be kind.", "created_at": day(2)}
    store.add("session_context", id=1, session_id="s", **rule)
    memory.import_(store.path)
    memory.forget(entity="Kafka")
    store.set("relations", "a", evidence="two", updated_at=day(5))
    store.set("relations", "b", evidence="again", updated_at=day(5))
    store.set("entities", "Kafka", description="A log.")
    store.set("entities", "api", mentions=3, description="Ours.")
    store.set("session_context", 1, retired_at=day(5))
    store.turn(2, "s", on=5)
    rehearsed, report = memory.import_(store.path, dry_run=True), memory.import_(store.path)
    assert rehearsed.added == report.added
    assert {what for what, count in report.added.items() if count} == {"entities", "facts", "turns"}
    assert [row.all_evidence for row in memory.get_graph().facts] == [["one", "two"]]
    assert (entity(memory, "api").mentions, entity(memory, "api").description) == (3, "Ours.")
    session = memory.session_get(session_id="s")
    assert (len(session.turns), session.context) == (2, [])
    assert memory.import_(store.path).seq == report.seq
