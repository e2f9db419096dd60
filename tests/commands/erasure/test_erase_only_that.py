"""An erasure takes its target, changes nothing else, and nothing brings the target back."""

import pytest

from mnemolog.ledger.events import ERASED
from support.facts import tell, triples
from support.traces import traces


def now(memory, **when):
    return sorted(triples(memory.get_graph(**when).facts))


def names(memory):
    return sorted(row.name for row in memory.get_graph().entities)


@pytest.mark.parametrize("choice", [{"entity": "Mara"}, {"text": "Mara"}], ids=str)
@pytest.mark.parametrize("starts", [("2024", "2025"), (None, None), (None, "2025")], ids=str)
def test_a_term_that_the_erased_one_had_ended_stays_ended(memory, clock, data_dir, choice, starts):
    memory.declare_functional_relations(names=["owned_by"])
    for owner, start in zip(("Ines", "Mara"), starts, strict=True):
        clock.advance(days=1)
        tell(memory, f"billing:System --owned_by--> {owner}:Person", valid_from=start)
    before = memory.get_graph().seq
    memory.erase(**choice, yes=True)
    for _ in range(2):
        assert now(memory) == []
        assert now(memory, as_of=f"@{before}") == [f"billing owned_by {ERASED}"]
        [ines] = memory.get_graph(include_superseded=True).facts
        assert (ines.target, ines.status, ines.superseded_by) == ("Ines", "superseded", None)
        memory.rebuild()
    assert traces(data_dir, "Mara") == []
    clock.advance(days=1)
    tell(memory, "billing --owned_by--> Ines")
    assert now(memory) == ["billing owned_by Ines"]


def test_a_fact_that_the_erased_one_had_superseded_by_hand_stays_superseded(memory):
    old = tell(memory, "billing:System --run_by--> Ines:Person")
    new = tell(memory, "billing --run_by--> Mara:Person")
    memory.supersede(old_relation_id=old, new_relation_id=new, reason="handed over")
    memory.erase(entity="Mara", yes=True)
    assert now(memory) == []


def test_a_relation_that_is_not_functional_goes_with_the_entity(memory, data_dir):
    tell(memory, "Mara:Person --is_treated_at--> clinic:Place")
    memory.erase(entity="Mara", yes=True)
    assert traces(data_dir, "is_treated_at") == []


def test_a_type_or_relation_that_is_spelt_like_the_entity_stays(memory):
    memory.add_entity_type(name="Deploy", description="A release", parent="Product")
    memory.declare_functional_relations(names=["deploy_target"])
    tell(memory, "iPhone:Product --is_a--> product:Concept")
    tell(memory, "api:System --deploy_target--> k8s:Technology")
    tell(memory, "v2:Deploy --needs--> deploy:Concept")
    memory.erase(entity="product", yes=True)
    reply = memory.erase(entity="deploy", yes=True)
    assert "stay: 'Deploy', 'deploy_target'; `erase --text`" in reply.warnings[0]
    assert now(memory) == ["api deploy_target k8s"]
    types = {row.name: row.type for row in memory.get_graph().entities}
    assert (types["iPhone"], types["v2"]) == ("Product", "Deploy")
    tell(memory, "api --deploy_target--> ecs:Technology")
    assert now(memory) == ["api deploy_target ecs"]


def test_another_entity_whose_name_holds_the_name_stays_with_its_mentions(memory):
    tell(memory, "deploy pipeline:System --needs--> deploy:Concept")
    tell(memory, "deploy pipeline --runs_on--> k8s:Technology")
    for text in ("The deploy pipeline is slow", "The deploy pipeline fails on deploy"):
        memory.remember(source_text=text)
    assert "'deploy pipeline'" in memory.erase(entity="deploy").warnings[0]
    memory.erase(entity="deploy", yes=True)
    assert now(memory) == ["deploy pipeline runs_on k8s"]
    assert [row.text for row in memory.recall("pipeline").chunks] == ["The deploy pipeline is slow"]


def test_a_persons_namesake_stays_and_what_is_named_after_the_person_goes(memory):
    tell(memory, "Mara:Person --knows--> Mara S:Person")
    tell(memory, "Mara's laptop:System --knows--> Mara S Okoye:Person")
    memory.merge_entities(keep="Mara", drop="Mara S Okoye")
    memory.remember(source_text="Mara S Okoye is away")
    memory.erase(entity="Mara", yes=True)
    assert names(memory) == ["Mara S"]
    assert memory.recall("away").chunks == []


def test_undoing_an_earlier_commit_brings_nothing_erased_back(memory):
    tell(memory, "billing:System --uses--> Redis:Technology")
    tell(memory, "billing --owned_by--> Mara:Person")
    tell(memory, "Jones:Person --knows--> Smith:Person")
    memory.remember(source_text="ask Mara", note_key="contact")
    revised = memory.remember(source_text="ask the desk", note_key="contact")
    commits = [revised, memory.forget(entity="Mara")]
    commits += [memory.merge_entities(keep="Smith", drop="Jones")]
    commits += [memory.forget(whole_dataset=True)]
    for text in ("Mara", "Jones"):
        memory.erase(text=text, yes=True)
    for commit in reversed(commits):
        memory.undo(seq=commit.seq)
        assert ERASED not in names(memory)
    assert now(memory) == ["billing uses Redis"]
    assert names(memory) == ["Redis", "Smith", "billing"]
    assert memory.recall("contact erased").chunks == []


def test_what_a_merge_lent_to_another_entity_goes_after_the_merge_is_undone(memory, data_dir):
    tell(memory, "Alice Smith:Person --uses--> Vim:Technology")
    tell(memory, "Alice Jones:Person --uses--> Vim", description="since qzwrist surgery")
    merged = memory.merge_entities(keep="Alice Smith", drop="Alice Jones")
    said = memory.remember(entities=[{"name": "Alice Jones", "description": "lives at qzelm road"}])
    for commit in (said, merged):
        memory.undo(seq=commit.seq)
    memory.erase(entity="Alice Jones", yes=True)
    assert traces(data_dir, "qzwrist") == traces(data_dir, "qzelm") == []
    assert now(memory) == ["Alice Smith uses Vim"]
