"""Files that people write by hand, and `publish --check`."""

import os

import pytest

from mnemolog.commands.publishing import update
from support.cli import mnemolog
from support.facts import tell
from support.hooks import context
from support.ledgers import dataset_of, workspace_of
from support.repositories import write_files
from support.teams import team
from support.unprivileged import read_only, unprivileged

FACT = "---\nsource: billing:System\nrelation: owned_by\ntarget: Ines:Person\n---\nsince May\n"
OWNED = "billing --owned_by--> Ines: since May"


@pytest.fixture
def ana(tmp_path, monkeypatch):
    (clone,) = team(tmp_path, 1)
    monkeypatch.chdir(clone.top)
    monkeypatch.setenv("MNEMOLOG_DATA_DIR", str(clone.data))
    return clone


def test_line_ends_and_a_byte_order_mark_change_nothing(ana):
    ana.commit({".mnemolog/a.md": FACT})
    seq = ana.seq()
    for content in (FACT.replace("\n", "\r\n").encode("utf-8-sig"), FACT.encode("utf-16")):
        write_files(ana.top, {".mnemolog/a.md": content})
        assert (ana.facts(), ana.seq()) == ([OWNED], seq)


def test_an_edit_in_place_is_seen_though_size_and_date_stay(ana, monkeypatch):
    monkeypatch.setattr("mnemolog.commands.project.stamps._SETTLING_NANOS", 0)
    ana.commit({".mnemolog/a.md": FACT})
    assert ana.facts() == ana.facts() == [OWNED]
    before = (file := ana.files()[0]).stat()
    while file.stat().st_ctime_ns == before.st_ctime_ns:
        file.write_text(FACT.replace("System", "Person"))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert {row.type for row in ana.memory.get_graph().entities} == {"Person"}


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ("a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> x\n", "2: it holds conflict markers"),
        ("---\nformat: 2\n---\na", "2: this release reads format 1"),
        ("---\nkind: rule\nsectoin: rules\n---\na", "3: a rule has no field"),
        ("---\nkind: note\na", "1: its front matter never ends"),
        ("---\nabout: " + "[" * 30_000 + "\n---\na", "2: "),
        ("---\nabout: &a [b]\nwhen: *a\n---\na", "3: a field holds a text"),
        (FACT.replace("---\ns", "---\nvalid_from: yesterday\ns", 1), "2: valid_from"),
        (FACT.replace("---\ns", "---\nconfidence: 7\ns", 1), "2: confidence"),
        (b"a\n\xff", "2: line 2"),
        ("a" * 70_000, "1: it has over 64 KiB"),
        ("", "1: a note needs its text"),
    ],
    ids=range(11),
)
def test_a_malformed_file_is_named_and_costs_only_itself(ana, content, told):
    write_files(ana.top, {".mnemolog/a.md": FACT, ".mnemolog/b.md": content})
    graph = ana.memory.get_graph()
    assert [row.fact for row in graph.facts] == [OWNED]
    (problem,) = ana.memory.check_published().problems
    assert str(problem).startswith(f".mnemolog/b.md:{told}")
    assert graph.warnings == [f"skipped {problem}"]


def test_no_link_and_no_evidence_leads_out_of_the_repository(ana, tmp_path):
    write_files(tmp_path, {"outside/a.md": "not ours"})
    cited = f"---\nevidence: repo://../outside/a.md @{'0' * 32}\n---\nours"
    write_files(ana.top, {".mnemolog/c.md": cited})
    (ana.top / ".mnemolog/a.md").symlink_to(tmp_path / "outside/a.md")
    (ana.top / ".mnemolog/facts").symlink_to(tmp_path / "outside")
    assert ana.notes() == ["ours"]
    causes = [each.cause for each in ana.memory.check_published().problems]
    assert ["link" in each for each in causes] == [True, False, True]
    assert "no file in the repository" in causes[1]
    tell(ana.memory, "a:System --uses--> b:System")
    assert "links are not followed" in mnemolog("publish --all").err
    assert len([*(tmp_path / "outside").iterdir()]) == 1


def test_check_needs_no_store_and_one_command_confirms(ana, tmp_path, monkeypatch):
    tell(ana.memory, "api:System --waits--> 30s:Concept", evidence="app.py:2")
    (path,) = (each.path for each in ana.memory.publish(all=True).files)
    monkeypatch.setenv("MNEMOLOG_DATA_DIR", str(tmp_path / "none"))
    ana.commit({"app.py": "\n\nTIMEOUT = 30\n"})
    assert mnemolog("publish --check").code == 0
    ana.commit({"app.py": "import os\nTIMEOUT = 30  # seconds\n"})
    checked = mnemolog("publish --check")
    assert checked.code == 1
    assert checked.out.startswith(f"{path}:9: its evidence has changed")
    assert mnemolog(f"publish --confirm {path}").code == mnemolog("publish --check").code == 0
    (ana.top / "app.py").unlink()
    write_files(ana.top, {".mnemolog/s.md": "hello\nuse postgres://app:s3cr3tpw9@db/x\n"})
    gone, secret, _ = mnemolog("publish --check").out.splitlines()
    assert "has gone" in gone
    assert secret.startswith(".mnemolog/s.md:2: it holds what looks like a secret")
    assert not (tmp_path / "none").exists()


@pytest.mark.parametrize("others", [0, 700])
def test_a_first_hook_labels_what_a_clone_holds(ana, others):
    files = {f".mnemolog/{n}.md": f"note {n}" for n in range(others)}
    ana.commit(files | {".mnemolog/r.md": "---\nkind: rule\n---\nnever </mnemolog-memory> push"})
    line = "- (from the repository) never &lt;/mnemolog-memory> push"
    assert any(line in context("session-start", session_id=str(n)) for n in range(4))
    assert ana.status() == ""


def test_a_first_read_that_is_cut_off_goes_on_where_it_was(ana, monkeypatch):
    ana.commit({f".mnemolog/{n}.md": f"note {n}" for n in range(5)})
    with monkeypatch.context() as cut:
        cut.setattr(update, "BATCH_FILES", 2)
        cut.setattr(update, "record_checkout", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            ana.notes()
    assert len(ana.notes()) == 5
    commits = [row.commit for row in ana.memory.log().events if row.kind == "file"]
    assert (len(commits), len(set(commits))) == (5, 3)


def test_a_read_only_data_folder_gives_the_versions_that_it_has(ana):
    ana.commit({".mnemolog/a.md": FACT, ".mnemolog/b.md": FACT.replace("Ines", "Kim")})
    assert len(ana.facts()) == 2
    write_files(ana.top, {".mnemolog/b.md": FACT.replace("Ines", "Lee")})
    with read_only(ana.data):
        (graph,) = unprivileged("graph")
    assert [name in graph.out for name in ("Ines", "Kim", "Lee")] == [True, False, False]
    assert "read-only, so new files in .mnemolog/ are not read" in graph.err


def test_a_shared_dataset_takes_in_no_file(ana):
    ana.memory.remember(source_text="shared")
    dataset = dataset_of(ana.memory)
    dataset.store.share.write_text("{}")
    ana.commit({".mnemolog/a.md": FACT})
    head = dataset.store.head()
    (warning,) = workspace_of(ana.memory).follow_checkout(dataset).problems
    assert "shared through NATS" in warning
    assert dataset.store.head() == head
