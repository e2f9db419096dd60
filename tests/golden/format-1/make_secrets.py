"""Made the two `secrets-*.jsonl` beside it, with the release of format 1 and its `tests/support`.

That release stored every one of these made-up passwords as it stood.
"""

import os
import tempfile
from pathlib import Path
from unittest.mock import patch

from mnemolog.commands import Memory
from mnemolog.ledger.record import Origin
from support.agent_logs import claude_session
from support.clock import Clock
from support.facts import tell
from support.ledgers import workspace_of

HERE = Path(__file__).parent
SETTING = "DB_PASSWORD=zq7walrus42"


def make(home):
    memory = Memory(home / "data", project_dir=home, model="none", clock=Clock())
    workspace_of(memory).origin = Origin("sam", "python", "0123456789abcdef")
    memory.remember(source_text=f"first draft {SETTING}", note_key="staging")
    memory.remember(
        source_text=f"staging needs {SETTING} and a tunnel",
        note_key="staging",
        summary=f"tunnel, {SETTING}",
        metadata={"password": "zq7walrus42", "port": 5432},
    )
    billing = {"name": "billing", "type": "System", "description": f"invoices, {SETTING}"}
    memory.remember(entities=[billing | {"observations": [f"nightly job has {SETTING}"]}])
    link = "https://wiki.example.com/db?access_token=zq7walrus42"
    tell(memory, "billing --uses--> postgres:Technology", evidence=link)
    tell(memory, "billing --uses--> postgres", description=f"pooled, {SETTING}", evidence="README")
    tell(memory, f"billing --reads--> {SETTING}:Concept")
    memory.forget(note=memory.remember(source_text=f"haunted {SETTING}").note_id)
    for text in ("hello", f"migrate with {SETTING} today", "done"):
        memory.session_add_turn(session_id="work", role="user", text=text)
    memory.session_set_context(session_id="work", section="rules", content=f"export {SETTING}")
    steps = [
        ("user", f"connect with {SETTING} and count the parrots"),
        ("call", "Bash", {"command": "curl -u admin:zq7walrus42 https://example.com/aviary"}),
        ("result", "there are nine"),
    ]
    claude_session(home, "birds", steps, cwd="/aviary")
    memory.reindex()
    for name, dataset in (("memory", None), ("transcripts", "transcripts")):
        memory.export(HERE / f"secrets-{name}.jsonl", dataset=dataset)


if __name__ == "__main__":
    # With no other variable left, no agent's real logs can be found.
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch, patch.dict(os.environ, clear=True):
        os.environ.update(HOME=scratch, TZ="UTC")
        make(Path.home())
