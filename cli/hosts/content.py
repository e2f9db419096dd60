"""This module makes the files that are wholly ours: the skills, the keeper and the scripts.

Each ends with a stamp that holds a digest of the rest. So a file itself tells whether it is ours
and whether it was edited, in a colleague's clone too.
"""

import hashlib
import json
import re
from pathlib import Path
from typing import Literal

from .catalog import HOSTS
from .entries import HOOK_TIMEOUT_SECONDS, NAME
from .permissions import EVERYDAY_VERBS

PLUGIN = Path(__file__).parents[1] / "plugin"
KEEPER = "memory-keeper"
_SCRIPTS = Path(__file__).parent / "scripts"

_COMMENTS = {".md": "<!-- {} -->", ".toml": "# {}", ".js": "// {}", ".ts": "// {}"}
_STAMP = "Installed by mnemolog ({}), which leaves an edited copy alone."
_STAMP_LINE = re.compile(r"^.*Installed by mnemolog \(([0-9a-f]+)\).*\n?", re.MULTILINE)
_PROGRAM_LINE = re.compile(r'^const PROGRAM = ("(?:[^"\\]|\\.)*");', re.MULTILINE)

Author = Literal["us", "edited", "user"]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:16]


def stamped(path: Path, text: str) -> str:
    return text + _COMMENTS[path.suffix].format(_STAMP.format(digest(text))) + "\n"


def as_text(content: bytes) -> str:
    """Git may have changed the line ends, which is no edit."""
    return content.decode(errors="replace").replace("\r\n", "\n")


def author(content: bytes) -> Author:
    text = as_text(content)
    stamp = _STAMP_LINE.search(text)
    if stamp is None:
        return "user"
    return "us" if stamp[1] == digest(text.replace(stamp[0], "")) else "edited"


def skills(folder: Path) -> dict[Path, str]:
    sources = sorted((PLUGIN / "skills").glob("*/**/*.md"))
    return {folder / each.relative_to(PLUGIN / "skills"): _read(each) for each in sources}


def claude_keeper() -> str:
    return _read(PLUGIN / "agents" / f"{KEEPER}.md")


def markdown_keeper(**fields: str) -> str:
    """Without the list of tools, whose names are Claude Code's."""
    description, prompt = _keeper()
    front = fields | {"description": json.dumps(description, ensure_ascii=False)}
    return "---\n" + "".join(f"{key}: {text}\n" for key, text in front.items()) + f"---\n\n{prompt}"


def codex_keeper() -> str:
    import tomlkit

    description, prompt = _keeper()
    instructions = tomlkit.string(prompt, multiline=True)
    return tomlkit.dumps(
        {"name": KEEPER, "description": description, "developer_instructions": instructions}
    )


def gemini_policy() -> str:
    """Rules in its setting `tools.allowed` would forbid every other command."""
    import tomlkit

    prefixes = [f"{NAME} {verb}" for verb in EVERYDAY_VERBS]
    rule = {"toolName": "run_shell_command", "commandPrefix": prefixes, "decision": "allow"}
    return tomlkit.dumps({"rule": [rule | {"priority": 100}]})


def script(host: str, program: str) -> str:
    """One file, since a host loads every file in the folder as a plugin."""
    settings = {
        "PROGRAM": program,
        "HOST": host,
        "TIMEOUT_MS": HOOK_TIMEOUT_SECONDS * 1000,
        "TOOLS": HOSTS[host].tools,
    }
    head = "".join(f"const {name} = {json.dumps(value)};\n" for name, value in settings.items())
    return "\n".join([head, _read(_SCRIPTS / "hook.js"), _read(_SCRIPTS / f"{host}.js")])


def program_in(script: bytes) -> str | None:
    match = _PROGRAM_LINE.search(as_text(script))
    try:
        return json.loads(match[1]) if match else None
    except ValueError:
        return None


def _keeper() -> tuple[str, str]:
    _, front, prompt = claude_keeper().split("---\n", 2)
    [description] = re.findall(r"^description:(.*(?:\n .*)*)", front, re.MULTILINE)
    return " ".join(description.split()).lstrip(">- ").strip('"'), prompt.lstrip("\n")


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")
