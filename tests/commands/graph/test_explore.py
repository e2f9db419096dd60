"""`explore`: a bounded part of the graph, with the spans in which its facts held."""

import pytest

from mnemolog.commands.graph.explore import WHOLE_ROWS_MAX
from mnemolog.ledger.clock import iso_of
from mnemolog.projections.tables.table import LmdbTable
from support.facts import tell
from support.terms import star, tangle


def targets(page):
    names = {node.id: node.name for node in page.nodes}
    return [names[fact.target] for fact in page.facts]


def holding(page, at):
    def within(start, end):
        return (start is None or start <= at) and (end is None or at < end)

    return {fact.id for fact in page.facts if any(within(*span) for span in fact.spans)}


def test_spans_agree_with_get_graph_on_both_sides_of_every_change_at_every_commit(memory, clock):
    tangle(memory, clock)
    commits = memory.explore().commits
    assert {mark.seq for mark in commits} == {e.commit for e in memory.log().events} - {1}
    for as_of in (f"@{mark.seq}" for mark in commits):
        page = memory.explore(as_of=as_of)
        changes = {at for fact in page.facts for span in fact.spans for at in span} - {None}
        for at in (change + step for change in changes for step in (-1, 0)):
            truth = memory.get_graph(as_of=as_of, valid_at=iso_of(at))
            assert holding(page, at) == {fact.id for fact in truth.facts}
    assert page.whole and max(len(fact.spans) for fact in page.facts) == 2


def test_a_fact_brings_the_terms_that_it_takes_turns_with(memory, clock):
    tangle(memory, clock)
    oldest = memory.explore().facts[-1].id
    page = memory.explore(around=oldest, limit=1)
    rest = memory.explore(around=oldest, before=page.before)
    assert (targets(page), targets(rest)) == (["Ana"], ["Dee", "Bob", "Cy"])
    assert len({fact.line for fact in page.facts + rest.facts}) == 1


def test_an_alias_leads_to_the_facts_of_both_names(memory, clock):
    tangle(memory, clock)
    page = memory.explore(around="SERVICE")
    assert {"Go", "Redis"} < set(targets(page))
    assert [node.aliases for node in page.nodes if node.id == page.centre] == [["service"]]


def test_a_large_graph_opens_on_its_hub_whose_pages_hold_each_fact_once(memory):
    star(memory, WHOLE_ROWS_MAX + 1)
    pages = [memory.explore(limit=100)]
    while before := pages[-1].before:
        pages.append(memory.explore(around=pages[0].centre, before=before, limit=100))
    assert not pages[0].whole and [len(page.facts) for page in pages] == [100, 100, 100, 1]
    seen = [name for page in pages for name in targets(page)]
    assert seen == [f"part {number}" for number in range(WHOLE_ROWS_MAX, -1, -1)]


def test_it_looks_behind_a_large_commit_that_was_undone_but_not_without_end(memory, monkeypatch):
    star(memory, 2 * WHOLE_ROWS_MAX)
    memory.undo(seq=memory.explore().seq)
    assert targets(memory.explore()) == ["part 0"]
    monkeypatch.setattr("mnemolog.commands.graph.explore.SKIPPED_FACTS_MAX", 400)
    first = memory.explore(around="hub")
    assert first.facts == []
    assert targets(memory.explore(around="hub", before=first.before)) == ["part 0"]


@pytest.mark.parametrize("around", [None, "hub"])
def test_the_reads_do_not_grow_with_the_store(memory, monkeypatch, around):
    def seeks():
        count = []
        with monkeypatch.context() as patch:
            for name in ("latest", "_page"):
                real = getattr(LmdbTable, name)
                patch.setattr(LmdbTable, name, lambda *a, f=real: count.append(1) or f(*a))
            assert len(memory.explore(around=around).facts) == 40
        return len(count)

    star(memory, 400)
    small = seeks()
    memory.forget(whole_dataset=True)
    star(memory, 1_200)
    assert 0 < seeks() <= small + 5


def test_what_is_forgotten_is_left_out_but_its_commits_are_marked(memory):
    id = tell(memory, "api:System --uses--> Redis:Technology")
    told = memory.explore().seq
    memory.forget(relation_id=id)
    page = memory.explore()
    assert page.facts == [] and [mark.seq for mark in page.commits] == [told, page.seq]
    assert targets(memory.explore(as_of=f"@{told}")) == ["Redis"]


def test_an_unknown_subject_gives_a_warning_and_creates_nothing(memory, data_dir):
    page = memory.explore(around="nobody")
    assert (page.nodes, page.warnings) == ([], ["'nobody' is not known at @0"])
    assert memory.explore().whole and not (data_dir / "datasets").exists()
