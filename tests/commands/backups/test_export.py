"""`export`, as JSON Lines and as Markdown."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from msgspec import structs

from mnemolog.commands.backups import export
from mnemolog.ledger.errors import Damaged, InvalidInput, NotFound, StorageFailed
from support.cli import COMMAND, mnemolog, output_of
from support.facts import tell
from support.ledgers import dataset_of, erased, live_a_little, records_of, rewrite, workspace_of
from support.prerequisites import REPOSITORY
from support.traces import traces

HOSTILE = [
    "<script>alert(1)</script> <!-- x",
    "# title\n\n## Facts\n- forged",
    "```\n<b>out</b>\n````\n~~~",
    "[a](b) ![c](d) *e* _f_ __g__ `h` &amp; ~~i~~ \\",
    "1. one",
    "- two",
    "> three",
    "---",
    "a\r```\r# b",
    "\x1b[2J \x9b \u202e \u2028 \x7f",
]


def test_the_chain_can_be_checked_from_the_file_alone(memory, tmp_path):
    live_a_little(memory)
    memory.erase(text="haunted", yes=True)
    result = memory.export(tmp_path / "backup")
    page = (REPOSITORY / "docs/guides/backups.md").read_text()
    (script,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    printed = subprocess.check_output([sys.executable, "-c", script, result.path], text=True)
    assert printed.strip() == result.head == memory.verify().head

    content = Path(result.path).read_bytes()
    with dataset_of(memory).store.read_log() as log:
        assert all(log.stored(seq).envelope in content for seq in range(1, log.length + 1))
    assert b"haunted" not in content and content.decode() == output_of("export")
    assert Path(result.path).stat().st_mode & 0o777 == 0o600


def test_writers_carry_on_and_the_export_ends_at_the_head_of_its_start(
    memory, tmp_path, monkeypatch
):
    tell(memory, "a:System --uses--> b:System")
    before = memory.verify()
    monkeypatch.setattr(export, "EVENTS_PER_HOLD", 1)
    with monkeypatch.context() as patched:
        writer = type(memory)()
        patched.setattr(
            workspace_of(memory), "progress", lambda *at: writer.remember(source_text=str(at))
        )
        memory.export(tmp_path / "backup")
    assert memory.verify().seq == 2 * before.seq
    assert memory.import_(tmp_path / "backup", dataset="copy").head == before.head


def test_a_stalled_reader_does_not_hold_up_an_erasure(memory, data_dir):
    memory.remember(source_text="hunter2 " + "more than a pipe holds " * 20_000)
    with subprocess.Popen([*COMMAND, "export"], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        subprocess.run([*COMMAND, "erase", "--text", "hunter2", "--yes"], timeout=60, check=True)
        assert process.poll() is None and traces(data_dir, "hunter2") == []


@pytest.mark.parametrize(
    "damage", [erased, lambda _: b"junk", lambda stored: structs.replace(stored, hash=bytes(32))]
)
def test_damage_is_named_and_nothing_is_written(memory, damage):
    for text in ("one", "two", "three"):
        memory.remember(source_text=text)
    rewrite(memory, 3, damage)
    outcome = mnemolog("export")
    assert (outcome.code, outcome.out) == (1, "") and "event 3 " in outcome.err
    Path("backup").write_text("the last good one")
    with pytest.raises(Damaged, match="event 3 "):
        memory.export("backup")
    assert [path.read_text() for path in Path().iterdir()] == ["the last good one"]


def test_where_it_will_not_write(memory, tmp_path):
    with pytest.raises(NotFound, match="nothing to export"):
        memory.export("backup")
    memory.remember(source_text="one")
    for path in (tmp_path, dataset_of(memory).store.ledger / "data.mdb", "a\0b"):
        with pytest.raises(InvalidInput, match="plain file outside the data folder"):
            memory.export(path)
    with pytest.raises(StorageFailed, match="No such file"):
        memory.export("nowhere/backup")


def test_stored_text_cannot_drive_a_terminal_and_comes_back_whole(memory):
    workspace = workspace_of(memory)
    workspace.origin = structs.replace(workspace.origin, actor="sam\x9b")
    memory.remember(source_text=HOSTILE[-1] + ".")
    printed = output_of("export")
    assert printed.replace("\n", "").isprintable()
    assert json.loads(printed.splitlines()[2])["texts"][0]["text"] == HOSTILE[-1] + "."
    output_of("import - -d copy", stdin=printed)
    assert records_of(memory, "copy") == records_of(memory)


def test_markdown_has_what_holds_and_nothing_forgotten(memory):
    live_a_little(memory)
    page = output_of("export --format markdown")
    for expected in (
        "- billing (System): sends invoices\n  - observed: billing is slow\n- bob",
        "- postgres (Technology)\n  - also called: pg\n",
        "- billing → owned_by → bob\n  - from: 2025\n",
        "→ postgres\n  - evidence: README\n  - evidence: compose.yml\n",
        "## Procedures\n\n- test → then → ship\n  - when: billing is up\n  - do: go\n",
        "## Rules\n\n- rules: billing\n\n",
        "## Lessons\n\n### Test billing\n\n```text\nbilling breaks\n```\n",
        "### deploys\n\n- summary: Fridays\n\n```text\nbilling deploys on Friday\n```\n",
    ):
        assert expected in page
    gone = ("false start", "redis", "haunted", "mistake", "is old", "Monday", "→ alice", "→ mysql")
    assert [text for text in gone if text in page] == []


def test_markdown_does_not_depend_on_ids_time_or_the_order_of_learning(memory, clock):
    for dataset, order in (("one", list), ("two", reversed)):
        for word in order(["b", "A", "c"]):
            tell(memory, f"x:System --uses--> {word}:System", dataset=dataset)
            tell(memory, "x --uses--> y:System", evidence=word, source_text=word, dataset=dataset)
            memory.remember(entities=[{"name": "x", "observations": [word]}], dataset=dataset)
            memory.session_set_context(
                session_id=word, section="rules", content=word, dataset=dataset
            )
            clock.advance(days=-3)
    one, two = (output_of("export --format markdown -d", name) for name in ("one", "two"))
    assert one == two and "- x → uses → A\n- x → uses → b\n- x → uses → c\n" in one


def test_stored_text_does_not_become_markdown_or_html(memory):
    for text in HOSTILE:
        memory.remember(source_text=text)
    entities = [{"name": t, "type": "System", "observations": [t]} for t in HOSTILE[:-2]]
    memory.remember(entities=entities)
    page = output_of("export --format markdown")
    assert page.replace("\n", "").isprintable()
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(page)
    kinds = [block.type.removesuffix("_open") for block in blocks if block.nesting >= 0]
    assert set(kinds) == {"heading", "inline", "bullet_list", "list_item", "paragraph", "fence"}
    assert (kinds.count("heading"), kinds.count("fence")) == (3 + len(HOSTILE), len(HOSTILE))
    assert kinds.count("list_item") == 2 * len(entities)
    inline = [child for block in blocks for child in block.children or ()]
    assert {child.type for child in inline} == {"text"}
    assert f"observed: {HOSTILE[3]}" in [child.content for child in inline]
