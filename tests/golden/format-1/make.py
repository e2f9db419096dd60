"""Makes the golden ledgers beside it: `PYTHONPATH=tests python tests/golden/format-1/make.py`.

Files that a release has shipped with are never made again. They stand for what users have stored.
"""

import os
import tempfile
from pathlib import Path
from unittest.mock import patch

import zstandard
from msgspec import structs

from mnemolog.commands import Memory
from mnemolog.commands.draft import Draft
from mnemolog.ledger.events import TranscriptDescribed
from mnemolog.ledger.record import Origin
from support.clock import Clock
from support.ledgers import dataset_of, live_a_little, talk_a_little, workspace_of

HERE = Path(__file__).parent


def make(home):
    emit = Draft.emit

    def emit_with_neutral_path(draft, event, *more, **named):
        if isinstance(event, TranscriptDescribed):
            event = structs.replace(event, path=event.path.replace(str(home), "/home/sam"))
        return emit(draft, event, *more, **named)

    memory = Memory(home / "data", project_dir=home, model="none", clock=Clock())
    workspace_of(memory).origin = Origin("sam", "python", "0123456789abcdef")
    with patch.object(Draft, "emit", emit_with_neutral_path):
        live_a_little(memory)
        memory.remember(source_text="the vault opens with hunter2")
        memory.erase(text="hunter2", yes=True)
        memory.remember(source_text="billing sends a Grüße 👋 in December")
        talk_a_little(memory)
    for name, dataset in (("memory", None), ("transcripts", "transcripts")):
        memory.export(HERE / f"{name}.jsonl", dataset=dataset)
        stored = (dataset_of(memory, dataset).store.ledger / "data.mdb").read_bytes()
        (HERE / f"{name}.mdb.zst").write_bytes(zstandard.compress(stored, 19))


if __name__ == "__main__":
    # With no other variable left, no agent's real logs can be found.
    with tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, clear=True):
        os.environ.update(HOME=str(Path(scratch).resolve()), TZ="UTC")
        make(Path.home())
