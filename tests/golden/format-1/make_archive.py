"""Makes `archive.jsonl` beside it. Run it with the code of format 1, and `PYTHONPATH=tests`."""

import os
import tempfile
from pathlib import Path
from unittest.mock import patch

from msgspec import structs

from mnemolog.commands import Memory
from mnemolog.commands.runtime.draft import Draft
from mnemolog.ledger.events import TranscriptDescribed
from mnemolog.ledger.record import Origin
from support.clock import Clock
from support.ledgers import workspace_of
from support.tool_logs import write_odd_logs, write_tool_logs


def make(home):
    emit = Draft.emit

    def emit_with_neutral_path(draft, event, *more, **named):
        if isinstance(event, TranscriptDescribed):
            event = structs.replace(event, path=event.path.replace(str(home), "/home/sam"))
        return emit(draft, event, *more, **named)

    memory = Memory(home / "data", project_dir=home, model="none", clock=Clock())
    workspace_of(memory).origin = Origin("sam", "python", "0123456789abcdef")
    write_tool_logs(home)
    write_odd_logs(home)
    with patch.object(Draft, "emit", emit_with_neutral_path):
        memory.reindex()
    memory.forget_transcript("dropped")
    memory.erase(text="Mara", yes=True, dataset="transcripts")
    memory.export(Path(__file__).with_name("archive.jsonl"), dataset="transcripts")


if __name__ == "__main__":
    # With no other variable left, no agent's real logs can be found.
    with tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, clear=True):
        os.environ.update(HOME=str(Path(scratch).resolve()), TZ="UTC")
        make(Path.home())
