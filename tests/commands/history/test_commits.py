import pytest

from mnemolog.ledger.errors import InvalidInput
from support.facts import arguments_for, tell


def test_pages_of_commits_cover_the_ledger_once_even_where_a_commit_is_cut(memory):
    tell(memory, "billing:System --owned_by--> Ines:Person")
    memory.remember(
        **arguments_for(*(f"job {n}:System --part_of--> billing:System" for n in range(30)))
    )
    tell(memory, "billing:System --uses--> Stripe:Concept")
    pages = [memory.list_commits(limit=1, events=2)]
    while pages[-1].older:
        pages.append(memory.list_commits(limit=1, events=2, as_of=pages[-1].older))
    commits = [commit for page in reversed(pages) for commit in page.commits]
    seqs = [seq for commit in commits for seq in range(commit.first, commit.last + 1)]
    assert seqs == list(range(1, pages[0].seq + 1))
    large = commits[-2]
    assert large.last - large.first >= 59
    assert [event.seq for event in large.events] == [large.first, large.first + 1]


def test_a_commits_hash_is_the_head_that_verify_gave_then(memory):
    tell(memory, "billing:System --owned_by--> Ines:Person")
    head = memory.verify().head
    tell(memory, "billing:System --uses--> Stripe:Concept")
    assert [each.hash for each in memory.list_commits(limit=2).commits] == [
        memory.verify().head,
        head,
    ]


def test_a_dataset_that_does_not_exist_has_neither(memory):
    commits, erasures = memory.list_commits(), memory.list_erasures()
    assert (commits.commits, commits.older) == ([], None)
    assert (erasures.receipts, erasures.older) == ([], None)
    with pytest.raises(InvalidInput, match="limit"):
        memory.list_commits(limit=101)


def test_receipts_are_found_once_each_in_bounded_steps(memory, monkeypatch):
    monkeypatch.setattr("mnemolog.commands.history.commits.SCAN_EVENTS_MAX", 2)
    for word in ("quokka", "wombat"):
        memory.remember(source_text=f"the password hint is {word}")
        memory.erase(text=word, yes=True)
    tell(memory, "billing:System --uses--> Stripe:Concept")
    steps = [memory.list_erasures()]
    while steps[-1].older:
        steps.append(memory.list_erasures(until=steps[-1].older))
    expected = [event.seq for event in memory.log().events if event.action == "erase"]
    assert len(expected) == 2 and steps[0].receipts == []
    assert [receipt.seq for step in steps for receipt in step.receipts] == expected
