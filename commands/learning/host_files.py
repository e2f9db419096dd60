"""This module knows the hosts' own memory files for a project, and what each host loads itself."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ..transcripts.working_folders import folder_hash

IMPORT_HOPS_MAX = 4

_AGENTS = r"AGENTS(?:\.override)?\.md"
_CLAUDE = r"CLAUDE(?:\.local)?\.md"
_LOADED = {
    "claude": rf"{_AGENTS}|{_CLAUDE}|\.claude/rules/.*|projects/[^/]+/memory/MEMORY\.md",
    "codex": _AGENTS,
    "cursor": rf"{_AGENTS}|{_CLAUDE}|\.cursorrules|\.cursor/rules/.*",
    "copilot": rf"{_AGENTS}|{_CLAUDE}|GEMINI\.md|\.github/(?:copilot-)?instructions[./].*",
    "gemini": rf"{_AGENTS}|GEMINI\.md|tmp/[^/]+/memory/MEMORY\.md",
    "opencode": rf"{_AGENTS}|{_CLAUDE}",
    "pi": rf"{_AGENTS}|{_CLAUDE}",
}
"""Where it depends on a setting or on another file, the file counts as loaded."""
_OF_EVERY_HOST = r"SKILL\.md|\.\w+/(?:agents|commands)/.*"


def memory_folders(main_tree: Path) -> Iterator[Path]:
    """These may not exist yet. Codex is missing, since its memories mix all projects."""
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").absolute()
    yield claude / "projects" / re.sub("[^A-Za-z0-9]", "-", str(main_tree)) / "memory"
    gemini = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()).absolute() / ".gemini" / "tmp"
    yield gemini / folder_hash(str(main_tree)) / "memory"
    for marker in gemini.glob("*/.project_root"):
        with suppress(OSError):
            if os.fsdecode(marker.read_bytes()).strip() == str(main_tree):
                yield marker.parent / "memory"


def imports_in(name: str, text: str) -> list[str]:
    """Returns the files that `@path` would pull into a host's instructions."""
    paths = re.findall(r"(?<!\S)@([\w./-]*\w)", text)
    return [os.path.normpath(Path(name).parent / path) for path in dict.fromkeys(paths)]


def loaded_by(host: str, imports: Mapping[str, Sequence[str]]) -> set[str]:
    """`imports` has every document. For an unknown host, any host's file counts."""
    pattern = _LOADED.get(host) or "|".join(_LOADED.values())
    is_loaded = re.compile(rf"(?:^|/)(?:{pattern}|{_OF_EVERY_HOST})$").search
    loaded = {*filter(is_loaded, imports)}
    for _ in range(IMPORT_HOPS_MAX):
        loaded |= {each for name in loaded for each in imports.get(name, ())}
    return loaded
