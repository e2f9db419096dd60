"""Keeps a benchmark, and whatever it starts, out of the real home folder."""

import os
import tempfile
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

# As the command does. Idle threads of numpy would otherwise spin on the other cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

CACHE = Path(__file__).resolve().parents[1] / ".cache"
"""Downloads that are worth keeping between runs."""

AGENTS = (
    "CLAUDE_", "CODEX_", "OPENCODE_", "PI_", "GEMINI_", "CURSOR_", "COPILOT_", "CLINE_", "KILO_",
    "GOOSE_", "QWEN_", "AIDER_",
)  # fmt: skip
OVERRIDES = ("MNEMOLOG_", "HF_HUB_CACHE", *AGENTS)


@contextmanager
def scratch_home() -> Generator[Path]:
    before = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="mnemolog-benchmark-") as folder:
        home = Path(folder)
        for name in [name for name in os.environ if name.startswith(OVERRIDES)]:
            del os.environ[name]
        places = {
            "HOME": home,
            "XDG_CACHE_HOME": home / ".cache",
            "XDG_CONFIG_HOME": home / ".config",
            "XDG_DATA_HOME": home / ".local" / "share",
            "XDG_STATE_HOME": home / ".local" / "state",
            "CLAUDE_CONFIG_DIR": home / ".claude",
            "CODEX_HOME": home / ".codex",
            "HF_HOME": CACHE / "huggingface",
            "MNEMOLOG_PROJECT_DIR": home,
        }
        os.environ.update({name: str(path) for name, path in places.items()})
        try:
            yield home
        finally:
            os.environ.clear()
            os.environ.update(before)
