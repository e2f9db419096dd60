"""`undo`: a commit is reversed by new events, unless a later one builds on it."""

import pytest

from mnemolog.commands import Memory
from mnemolog.commands.runtime.call import Call
from mnemolog.ledger.errors import Conflict, InvalidInput, NotFound
from support.bulk_model import WordEmbedder, memory_with
from support.facts import tell, triples


def head(memory):
    return memory.log(limit=1).seq


def fact_id(memory, target):
    return next(row.id for row in memory.get_graph().facts if row.target == target)


def describe(memory, description, name="api"):
    return memory.remember(entities=[{"name": name, "description": description}]).seq


def create(memory, name, type="System"):
    return memory.remember(entities=[{"name": name, "type": type}]).seq


def context(memory, section, content, **more):
    return memory.session_set_context(session_id="s", section=section, content=content, **more)


def everything(memory):
    """What each kind of read says, without the `seq` at which it said so."""
    reads = [
        ("get_graph", {"include_superseded": True}),
        *((tool, {}) for tool in ("describe_ontology", "global_context", "list_sessions")),
        (
            "contradiction_candidates",
            {"entity_names": [e.name for e in memory.get_graph().entities]},
        ),
    ]
    for session in memory.list_sessions().sessions:
        reads += [
            (tool, {"session_id": session.id}) for tool in ("session_get", "session_timeline")
        ]
    found = memory.recall("api postgres friday", mode="lexical", limit=100, explain=True)
    rows = (*found.entities, *found.facts, *found.chunks, *found.session_turns)
    return [
        *(memory.call(tool, arguments) | {"seq": 0} for tool, arguments in reads),
        sorted(
            (getattr(row, "text", None) or row.id, row.explain.get("feedback", 0) > 0)
            for row in rows
        ),
    ]


@pytest.fixture
def shop(memory):
    tell(memory, "api:System --uses--> postgres:Technology", source_text="api uses postgres")
    tell(memory, "api --uses--> pg:Technology", evidence="compose.yml")
    tell(memory, "cron:System --runs_in--> eu:Place"), tell(memory, "cron --runs_in--> us:Place")
    memory.remember(source_text="ship on friday", note_key="day")
    memory.remember(entities=[{"name": "api", "observations": ["is slow"]}])
    memory.session_add_turn(session_id="s", role="user", text="is the api up?")
    context(memory, "rules", "test first")
    return memory


def both(memory, first, second):
    return {first: fact_id(memory, "pg"), second: fact_id(memory, "postgres"), "reason": "why"}


COMMITS = {
    "a fact": lambda m: tell(m, "api --uses--> redis:Technology", source_text="api uses redis"),
    "evidence": lambda m: tell(m, "api --uses--> pg", evidence="README", valid_to="2020"),
    "a reinforcement": lambda m: tell(m, "api --uses--> pg", evidence="README", strength=0.5),
    "a description": lambda m: describe(m, "serves postgres data"),
    "an observation": lambda m: m.remember(entities=[{"name": "pg", "observations": ["is old"]}]),
    "a revision": lambda m: m.remember(source_text="ship on monday", note_key="day"),
    "a declaration": lambda m: m.declare_functional_relations(names=["uses"]),
    "a type": lambda m: m.add_entity_type(name="Job", description="runs at night"),
    "a supersession": lambda m: m.supersede(**both(m, "old_relation_id", "new_relation_id")),
    "a merge": lambda m: m.merge_entities(keep="postgres", drop="pg"),
    "a contradiction": lambda m: m.mark_contradiction(
        **both(m, "first_relation_id", "second_relation_id")
    ),
    "a dismissal": lambda m: m.dismiss_candidate(key=m.maintain().hotspots[0].key, reason="fine"),
    "a summary": lambda m: m.set_bucket_summary(bucket_id="bucket:System:0", summary="one api"),
    "a turn": lambda m: m.session_add_turn(session_id="s", role="user", text="and postgres?"),
    "an entry": lambda m: context(m, "goals", "ship"),
    "retiring": lambda m: context(m, "rules", "", retire_entry_id=head(m)),
    "feedback": lambda m: context(m, "feedback", "+api"),
    "an end": lambda m: m.session_end(session_id="s", outcome="failed"),
    "a lesson": lambda m: m.publish_lessons(
        session_id="s", lessons=[{"title": "Wait", "text": "for the api"}]
    ),
    "forgetting an entity": lambda m: m.forget(entity="api"),
    "forgetting a fact": lambda m: m.forget(relation_id=fact_id(m, "postgres")),
    "forgetting a note": lambda m: m.forget(note="day"),
    "forgetting an observation": lambda m: m.forget(
        observation_id=m.get_graph().entities[0].observations[0].id
    ),
    "forgetting a session": lambda m: m.forget(session_id="s"),
    "forgetting the dataset": lambda m: m.forget(whole_dataset=True),
}


@pytest.mark.parametrize("kind", COMMITS)
def test_each_kind_of_commit_is_undone_and_done_again(shop, kind):
    before = everything(shop)
    COMMITS[kind](shop)
    after = everything(shop)
    assert after != before
    for expected in (before, after, before):
        shop.undo(seq=head(shop))
        assert everything(shop) == expected
    shop.rebuild()
    assert everything(shop) == before
    assert shop.replay().facts == shop.get_graph().facts


def refused(memory, seq, in_the_way, saying):
    before = head(memory)
    with pytest.raises(Conflict, match=f"@{seq} .* commit @{in_the_way} {saying}"):
        memory.undo(seq=seq)
    assert head(memory) == before


def test_a_commit_that_uses_an_id_is_in_the_way_while_it_stands(shop):
    made = create(shop, "cache")
    tell(shop, "api --uses--> cache")
    refused(shop, made, used := head(shop), "uses something that it made")
    undone = shop.undo(seq=used).seq
    shop.undo(seq=undone)
    refused(shop, made, used, "uses")
    shop.undo(seq=used)
    shop.undo(seq=made)
    assert "cache" not in [row.name for row in shop.get_graph().entities]


def test_a_commit_that_rewrote_a_field_is_in_the_way(shop):
    refused(shop, describe(shop, "first"), describe(shop, "second"), "rewrote")


def test_a_later_change_to_another_field_stays(shop):
    mentions, described = shop.get_graph().entities[0].mentions, describe(shop, "wrong")
    shop.remember(entities=[{"name": "api", "type": "Product"}], retype=True)
    shop.undo(seq=described)
    api = shop.get_graph().entities[0]
    assert (api.type, api.description, api.mentions) == ("Product", "", mentions + 1)


def test_a_later_statement_of_the_fact_is_in_the_way(shop):
    """Or undoing the first would take evidence away that the last gave too."""
    seqs = []
    for evidence in ("README", "wiki", "README"):
        tell(shop, "api --uses--> pg", evidence=evidence)
        seqs.append(head(shop))
    refused(shop, seqs[0], seqs[1], "rewrote")
    for seq in reversed(seqs):
        shop.undo(seq=seq)
    assert shop.get_graph().facts[1].all_evidence == ["compose.yml"]


def test_later_feedback_is_in_the_way(shop):
    """Or a weight could leave its bounds."""
    refused(shop, *(context(shop, "feedback", sign + "api").seq for sign in "+-"), "rewrote")


def test_a_type_in_use_stays(shop):
    defined = shop.add_entity_type(name="Job", description="runs at night").seq
    refused(shop, defined, create(shop, "backup", "Job"), "uses")


def test_a_merge_stays_once_the_whole_was_forgotten_or_its_facts_folded(shop):
    create(shop, "db")
    merged = shop.merge_entities(keep="db", drop="pg").seq
    refused(shop, merged, forgot := shop.forget(entity="db").seq, "rewrote")
    shop.undo(seq=forgot)
    refused(shop, merged, shop.merge_entities(keep="db", drop="postgres").seq, "rewrote")


def test_automatic_supersessions_do_not_count(memory):
    memory.declare_functional_relations(names=["owned_by"])
    create(memory, "api")
    seqs = {}
    for owner, year in (("Ana", "2023"), ("Bob", "2024"), ("Cyd", "2025")):
        tell(memory, f"api --owned_by--> {owner}:Person", valid_from=year)
        seqs[owner] = head(memory)
    memory.undo(seq=seqs["Bob"])
    assert triples(memory.get_graph(valid_at="2024").facts) == ["api owned_by Ana"]
    memory.undo(seq=seqs["Cyd"])
    assert triples(memory.get_graph().facts) == ["api owned_by Ana"]


def test_twice_is_once_and_any_event_names_its_commit(shop):
    before = head(shop)
    tell(shop, "api --uses--> redis:Technology")
    last = head(shop)
    first, second = shop.undo(seq=before + 1), shop.undo(seq=last)
    assert first.reversed == ["create redis (Technology)", "assert api --uses--> redis"]
    assert (first.commit, second.commit, second.reversed, second.seq) == (last, last, [], first.seq)


def test_an_undo_stays_once_its_subject_was_touched_but_not_if_that_was_undone(shop):
    undone = shop.undo(seq=describe(shop, "first")).seq
    refused(shop, undone, second := describe(shop, "second"), "touches")
    shop.undo(seq=second)
    shop.undo(seq=undone)
    assert shop.get_graph().entities[0].description == "first"


def alias(memory, name, *aliases):
    return memory.add_entity_type(name=name, description="work", aliases=aliases)


NAMES = {
    "an entity": (lambda m: m.forget(entity="api"), lambda m: create(m, "API")),
    "a note": (
        lambda m: m.forget(note="day"),
        lambda m: m.remember(source_text="new", note_key="day"),
    ),
    "a session": (lambda m: m.forget(session_id="s"), lambda m: m.session_start(session_id="s")),
    "a type": (lambda m: (alias(m, "Job", "Task"), alias(m, "Job")), lambda m: alias(m, "Task")),
    "a dataset": (lambda m: m.forget(whole_dataset=True), lambda m: create(m, "api")),
}


@pytest.mark.parametrize("kind", NAMES)
def test_a_name_that_was_taken_since_is_not_given_back(shop, kind):
    free, take = NAMES[kind]
    free(shop)
    freed = head(shop)
    take(shop)
    taken = head(shop)
    create(shop, "bystander")
    refused(shop, freed, taken, "has taken the name")
    untaken = shop.undo(seq=taken).seq
    refused(shop, untaken, shop.undo(seq=freed).seq, "has taken the name")


def test_a_forgotten_dataset_comes_back_beside_what_came_after(shop):
    names = [row.name for row in shop.get_graph().entities]
    described, wiped = describe(shop, "old"), shop.forget(whole_dataset=True).seq
    create(shop, "web")
    refused(shop, described, wiped, "forgot the whole dataset")
    back = shop.undo(seq=wiped).seq
    assert [row.name for row in shop.get_graph().entities] == [*names, "web"]
    refused(shop, back, later := describe(shop, "new"), "came after it")
    shop.undo(seq=later)
    shop.undo(seq=back)
    assert [row.name for row in shop.get_graph().entities] == ["web"]


def test_a_commit_made_while_undo_was_checking_is_in_the_way(shop, clock, monkeypatch):
    described, write = describe(shop, "first"), Call.write

    def overtaken(*arguments):
        monkeypatch.setattr(Call, "write", write)
        describe(Memory(clock=clock), "second")
        return write(*arguments)

    monkeypatch.setattr(Call, "write", overtaken)
    with pytest.raises(Conflict, match=f"commit @{described + 1} rewrote"):
        shop.undo(seq=described)


def test_the_vector_index_follows():
    memory = memory_with(WordEmbedder())
    tell(memory, "cron:System --runs_in--> eu:Place"), tell(memory, "cron --runs_in--> us:Place")
    memory.remember(source_text="ship on friday", note_key="day")
    memory.remember(source_text="rest all sunday", note_key="day")
    for text, other in (
        ("ship on friday", "rest all sunday"),
        ("rest all sunday", "ship on friday"),
    ):
        memory.index()
        memory.undo(seq=head(memory))
        [found] = memory.recall(text, explain=True).chunks
        assert found.text == text and found.explain["vector"] > 0
        assert memory.recall(other).chunks == []


def test_history_and_an_earlier_as_of_keep_it(shop):
    id = tell(shop, "api --uses--> redis:Technology")
    stated = head(shop)
    shop.undo(seq=stated)
    assert shop.recall("redis").facts == []
    assert id in [row.id for row in shop.recall("redis", as_of=f"@{stated}").facts]
    assert [row.action for row in shop.history(relation_id=id).events] == ["reverse", "assert"]
    assert shop.history(entity="api").events[0].text == f"@{stated}; api --uses--> redis"
    assert id in [row.id for row in shop.diff(start=f"@{stated}").removed]


def test_only_a_commit_after_the_first_can_be_undone(shop):
    with pytest.raises(InvalidInput, match="starts the ledger"):
        shop.undo(seq=1)
    with pytest.raises((InvalidInput, NotFound), match="999"):
        shop.undo(seq=999)
