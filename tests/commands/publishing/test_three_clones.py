"""Three clones publish, edit, branch and merge in random order, with real git."""

import random
import subprocess

from support.facts import tell
from support.teams import Clone, team

STEPS = 40


def present(clone):
    graph, replayed = clone.memory.get_graph(), clone.memory.replay()
    assert (graph.entities, graph.facts) == (replayed.entities, replayed.facts)
    return {
        "facts": sorted((f.id, f.fact, f.valid_from or "", f.contested) for f in graph.facts),
        "observations": sorted((e.name, o.text) for e in graph.entities for o in e.observations),
        "notes": sorted(row.text for row in replayed.notes),
        "rules": sorted(row.content for row in replayed.rules),
    }


def merge(clone, *source):
    """Only edits of one memory may conflict: two additions never do."""
    try:
        clone.git("pull", "--no-rebase", "--no-edit", "-X", "no-renames", *source)
    except subprocess.CalledProcessError:
        conflicts = [line for line in clone.status().splitlines() if line[:2] in ("UU", "UD", "DU")]
        assert conflicts
        assert "AA " not in clone.status()
        clone.seq()  # a command in the middle of the merge
        for line in conflicts:
            clone.git("rm", "--force", line[3:])
        clone.commit()


def act(clone, others, chance, step):
    memory, system = clone.memory, f"{chance.choice(['api', 'web'])}:System"
    facts = sorted(memory.get_graph().facts, key=lambda row: row.fact)
    texts = sorted(clone.files("*note*.md"), key=lambda file: file.read_text()[-20:])
    match chance.choice(
        [
            "owner",
            "owner",
            "use",
            "note",
            "seen",
            "rule",
            "forget",
            "edit",
            "delete",
            "branch",
            "pull",
            "pull",
        ]
    ):
        case "owner":
            date = chance.choice([None, None, "2023", "2024"])
            tell(memory, f"{system} --owned_by--> p{step}:Person", valid_from=date)
        case "use":
            tell(memory, f"{system} --uses--> db:Technology", description=f"for job {step}")
        case "note":
            memory.remember(source_text=f"note {step}")
        case "seen":
            seen = {"name": system[:3], "type": "System", "observations": [f"seen {step}"]}
            memory.remember(entities=[seen])
        case "rule":
            memory.session_set_context(session_id="s", section="rules", content=f"rule {step}")
        case "forget" if facts:
            memory.forget(relation_id=chance.choice(facts).id)
        case "edit" if texts:
            file = chance.choice(texts)
            file.write_text(f"{file.read_text()}edited at {step}\n")
        case "delete" if texts:
            chance.choice(texts).unlink()
        case "branch":
            clone.git("switch", "-C", chance.choice(["one", "two"]))
        case "pull":
            merge(clone, chance.choice(others).top, chance.choice(["HEAD", "main"]))
    assert not memory.publish(all=True).warnings
    clone.commit()
    if chance.random() < 0.2:
        home_again(clone)


def home_again(clone):
    head = subprocess.check_output(["git", "-C", clone.top, "rev-parse", "HEAD"], text=True)
    clone.git("switch", "main")
    clone.seq()
    clone.git("branch", "--force", "done", head.strip())
    merge(clone, ".", "done")


def test_three_clones_end_with_the_same_published_memory(tmp_path, request):
    chance = random.Random(request.config.getoption("--seed"))
    clones = team(tmp_path, 3)
    for clone in clones:
        clone.memory.declare_functional_relations(names=["owned_by"])
    for step in range(STEPS):
        clone = chance.choice(clones)
        act(clone, [each for each in clones if each is not clone], chance, step)
    for clone in clones:
        home_again(clone)
    for clone in clones[1:]:
        merge(clones[0], clone.top, "main")
    for clone in clones[1:]:
        merge(clone, clones[0].top, "main")
    expected = present(Clone(clones[0].top, tmp_path / "newcomer"))
    assert expected["facts"]
    for clone in clones:
        assert present(clone) == expected
        assert clone.status() == ""
        assert clone.memory.verify(projections=True).ok
