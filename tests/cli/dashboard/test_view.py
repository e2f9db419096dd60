"""`view`: where its file goes, and what is in it. test_graph_pages.py opens it."""

import json
import re
import stat
from pathlib import Path

import pytest

from support.cli import mnemolog, output_of
from support.facts import tell

SECRET = "zebrafish"


def viewed(options=""):
    return Path(output_of(f"view --no-open {options}").strip())


def contents(path):
    return json.loads(re.search(r'id="contents">(.*?)</script>', path.read_text())[1])


def test_it_goes_to_the_data_folder_for_its_owner_alone(memory, data_dir):
    tell(memory, "api:System --uses--> Redis:Technology")
    path = viewed()
    assert path.parent == data_dir / "views" and list(Path.cwd().iterdir()) == []
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path, path.parent)] == [0o600, 0o700]
    result = mnemolog("view --no-open --json --superseded").json
    assert (result["path"], result["entities"], result["facts"]) == (str(path), 2, 1)


def test_it_opens_a_browser_unless_told_not_to(monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    path = viewed("--out graph.html")
    assert (path, opened) == (Path.cwd() / "graph.html", [])
    output_of("view --out graph.html")
    assert opened == [path.as_uri()]


@pytest.mark.parametrize("out", [".", "", "no/such/folder.html", "../data/machine-id", "a\0b"])
def test_a_poor_place_is_refused(memory, out):
    tell(memory, "api:System --uses--> Redis:Technology")
    outcome = mnemolog("view --no-open --out", out)
    assert outcome.code and "name a plain file" in outcome.err


def in_an_entity(memory):
    tell(memory, f"api --uses--> {SECRET}:Technology", evidence=f"{SECRET}.md")
    return {"entity": SECRET}


def in_a_fact(memory):
    details = {"description": SECRET, "evidence": f"{SECRET}.md", "source_text": SECRET}
    return {"relation_id": tell(memory, f"api --{SECRET}--> Redis", **details)}


def in_an_alias(memory):
    tell(memory, f"{SECRET}:Technology --uses--> Redis")
    tell(memory, "old:Technology --uses--> Redis")
    memory.merge_entities(keep="old", drop=SECRET)
    return {"entity": "old"}


def in_an_observation(memory):
    memory.remember(entities=[{"name": "api", "observations": [SECRET]}])
    [api] = [entity for entity in memory.get_graph().entities if entity.name == "api"]
    return {"observation_id": api.observations[0].id}


def in_a_note(memory):
    memory.remember(source_text=SECRET, note_key="plan")
    tell(memory, "plan --describes--> api")
    return {"note": "plan"}


def in_the_dataset(memory):
    in_an_entity(memory)
    return {"whole_dataset": True}


PLACES = [in_an_entity, in_a_fact, in_an_alias, in_an_observation, in_a_note, in_the_dataset]


@pytest.mark.parametrize("erasing", [False, True], ids=["forgotten", "erased"])
@pytest.mark.parametrize("place", PLACES)
def test_what_is_gone_is_in_no_file_even_of_an_earlier_point(memory, place, erasing):
    tell(memory, "api:System --uses--> Redis:Technology")
    target = place(memory)
    then = f"--as-of @{memory.get_graph().seq}"
    assert SECRET.encode() in viewed(then).read_bytes()
    if erasing:
        memory.erase(text=SECRET, yes=True)
    else:
        memory.forget(**target)
    for options in ("", "--superseded", then):
        content = viewed(options).read_bytes()
        assert SECRET.encode() not in content
        assert (b"Redis" in content) == (erasing or place is not in_the_dataset)


def test_erasing_clears_the_views_of_every_dataset(memory, data_dir):
    tell(memory, "api:System --uses--> Redis:Technology", description=SECRET)
    paths = [viewed(), viewed("-d user")]
    memory.erase(text=SECRET)
    assert all(path.exists() for path in paths)  # a preview changes nothing
    memory.erase(text=SECRET, yes=True)
    assert not (data_dir / "views").exists()


def test_as_of_leaves_out_what_was_learned_later(memory):
    tell(memory, "api:System --uses--> Redis:Technology")
    then = memory.get_graph().seq
    tell(memory, "api --uses--> Kafka:Technology")
    found = contents(viewed(f"--as-of @{then}"))
    assert (found["seq"], [node["name"] for node in found["nodes"]]) == (then, ["api", "Redis"])


def test_too_large_a_store_gives_its_newest_part_and_says_so(memory, monkeypatch):
    monkeypatch.setattr("mnemolog.cli.dashboard.view.FILE_ROWS_MAX", 2)
    ids = [tell(memory, f"api:System --uses--> {name}:Technology") for name in "ABC"]
    outcome = mnemolog("view --no-open")
    found = contents(Path(outcome.out.strip()))
    assert found["partial"] and [fact["id"] for fact in found["facts"]] == [ids[2], ids[1]]
    assert "only the newest part" in outcome.err and "mnemolog dashboard" in outcome.err
