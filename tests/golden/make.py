"""Makes the golden ledgers of the current format: `PYTHONPATH=tests python tests/golden/make.py`.

Files that a release has shipped with are never made again. They stand for what users have stored.
"""

import os
import tempfile
from pathlib import Path
from unittest.mock import patch

import zstandard
from msgspec import structs

from mnemolog.commands import Memory
from mnemolog.commands.runtime.draft import Draft
from mnemolog.ledger.events import FORMAT, TranscriptDescribed
from mnemolog.ledger.record import Origin
from support.clock import Clock
from support.facts import tell
from support.ledgers import dataset_of, live_a_little, publish_a_little, talk_a_little, workspace_of

GOLDEN = Path(__file__).parent
HERE = GOLDEN / f"format-{FORMAT}"
DATASETS = {"memory": None, "transcripts": "transcripts"}


def make(home):
    emit = Draft.emit

    def emit_with_neutral_path(draft, event, *more, **named):
        if isinstance(event, TranscriptDescribed):
            event = structs.replace(event, path=event.path.replace(str(home), "/home/sam"))
        return emit(draft, event, *more, **named)

    clock = Clock()
    memory = Memory(home / "data", project_dir=home, model="none", clock=clock)
    workspace_of(memory).origin = Origin("sam", "python", "0123456789abcdef")
    with patch.object(Draft, "emit", emit_with_neutral_path):
        live_a_little(memory)
        memory.remember(source_text="the vault opens with hunter2")
        clock.advance(days=1)
        tell(memory, "vault:System --owned_by--> hunter2:Person")
        clock.advance(days=-1)
        memory.erase(text="hunter2", yes=True)
        memory.remember(source_text="billing sends a Grüße 👋 in December")
        publish_a_little(memory)
        talk_a_little(memory)
    save(memory, "")


def make_upgraded(home):
    """Ledgers that format 1 began, and that have gone on in this one."""
    memory = Memory(home / "upgraded", project_dir=home, model="none", clock=Clock("2026-07-01"))
    workspace_of(memory).origin = Origin("sam", "python", "0123456789abcdef")
    for name, dataset in DATASETS.items():
        memory.import_(GOLDEN / "format-1" / f"secrets-{name}.jsonl", dataset=dataset)
    memory.erase(secrets=True, yes=True)
    save(memory, "upgraded-")


def save(memory, prefix):
    HERE.mkdir(exist_ok=True)
    for name, dataset in DATASETS.items():
        memory.export(HERE / f"{prefix}{name}.jsonl", dataset=dataset)
        stored = (dataset_of(memory, dataset).store.ledger / "data.mdb").read_bytes()
        (HERE / f"{prefix}{name}.mdb.zst").write_bytes(zstandard.compress(stored, 19))


if __name__ == "__main__":
    # With no other variable left, no agent's real logs can be found.
    with tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, clear=True):
        os.environ.update(HOME=str(Path(scratch).resolve()), TZ="UTC")
        make_upgraded(Path.home())
        make(Path.home())
