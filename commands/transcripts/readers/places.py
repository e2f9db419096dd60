"""This module says where each agent may keep its logs, on Linux and on macOS.

Every search looks in all of these places, and imports a reader only if one of its places exists.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from ....ledger.events import Agent
from .content import string
from .folders import entries, object_in, side_text
from .protocol import FoundLogs

AIDER_HISTORY = ".aider.chat.history.md"

_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")


class Machine:
    """A machine knows the user's folders. Paths are plain strings, which are quicker to join."""

    def __init__(
        self, environment: Mapping[str, str], projects: Callable[[], Iterable[str]] = tuple
    ) -> None:
        self._environment, self.projects = environment, projects
        self.home = environment.get("HOME") or environment.get("USERPROFILE") or str(Path.home())
        self.config = self.folder("XDG_CONFIG_HOME", "~/.config")
        self.data = self.folder("XDG_DATA_HOME", "~/.local/share")
        self.applications = f"{self.home}/Library/Application Support"

    def folder(self, variable: str, default: str = "") -> str:
        return self.expanded(self._environment.get(variable) or default)

    def expanded(self, path: str) -> str:
        return self.home + path[1:] if path[:2] in ("~", "~/") else path

    def editors(self, names: Iterable[str] = _EDITORS) -> list[str]:
        """The `User` folders of VS Code and of the editors that are built on it."""
        return [
            f"{root}/{name}/User" for root in (self.config, self.applications) for name in names
        ]

    def tasks(self, extension: str) -> list[str]:
        users = [*self.editors(), f"{self.home}/.vscode-server/data/User"]
        return [f"{user}/globalStorage/{extension}/tasks" for user in users]

    def possible_places(self, agent: Agent) -> list[str]:
        return [*filter(None, dict.fromkeys(_PLACES[agent](self)))]

    def places(self, agent: Agent) -> list[Path]:
        """Those that exist, each once."""
        return [Path(place) for place in self.possible_places(agent) if _exists(place)]


def dashed(path: str) -> str:
    """A path as Cursor spells it in a folder's name."""
    return re.sub("[^A-Za-z0-9]+", "-", path).strip("-")


def _exists(place: str) -> bool:
    return os.access(place, os.F_OK) if place and "\0" not in place else False


def _claude(machine: Machine) -> list[str]:
    """People keep several accounts side by side, as `~/.claude-work` and the like."""
    found = entries(machine.home, FoundLogs())
    homes = [machine.folder("CLAUDE_CONFIG_DIR")]
    homes += [entry.path for entry in found if entry.name.startswith(".claude")]
    homes += [f"{machine.home}/.config/claude", f"{machine.config}/claude"]
    return [f"{home}/projects" for home in homes if home]


def _codex(machine: Machine) -> list[str]:
    home = machine.folder("CODEX_HOME", "~/.codex")
    return [f"{home}/sessions", f"{home}/archived_sessions"]


def _opencode(machine: Machine, name: str = "opencode") -> list[str]:
    """The override hides no other database: those hold what was said before it was set."""
    folder, override = f"{machine.data}/{name}", machine.folder(f"{name.upper()}_DB")
    return [override and str(Path(folder, override)), folder]


def _pi(machine: Machine) -> list[str]:
    """Older sessions stay where they were when a setting moves the new ones."""
    home = machine.folder("PI_CODING_AGENT_DIR", "~/.pi/agent")
    setting = string(object_in(side_text(Path(home, "settings.json"))).get("sessionDir"))
    chosen = (machine.folder("PI_CODING_AGENT_SESSION_DIR"), machine.expanded(setting))
    # A relative folder is one in each project, and nothing lists those.
    return [f"{home}/sessions", *(folder for folder in chosen if folder.startswith("/"))]


def _gemini(machine: Machine) -> list[str]:
    """Under its sandbox on macOS, it keeps its folder in `.cache`."""
    home = machine.folder("GEMINI_CLI_HOME", "~")
    return [f"{home}/.gemini/tmp", f"{home}/.cache/.gemini/tmp"]


def _cursor(machine: Machine) -> list[str]:
    chosen = machine.folder("CURSOR_CONFIG_DIR")
    homes = filter(None, (chosen, f"{machine.config}/cursor", f"{machine.home}/.cursor"))
    databases = (f"{user}/globalStorage/state.vscdb" for user in machine.editors(["Cursor"]))
    return [*databases, *(f"{home}/{store}" for home in homes for store in ("chats", "projects"))]


def _copilot(machine: Machine) -> list[str]:
    return [machine.folder("COPILOT_HOME", "~/.copilot") + "/session-state"]


def _vscode(machine: Machine) -> list[str]:
    users = machine.editors(("Code", "Code - Insiders", "VSCodium"))
    stores = ("workspaceStorage", "globalStorage/emptyWindowChatSessions")
    return [f"{user}/{store}" for user in users for store in stores]


def _cline(machine: Machine) -> list[str]:
    data = machine.folder("CLINE_DATA_DIR", machine.folder("CLINE_DIR", "~/.cline") + "/data")
    sessions = machine.folder("CLINE_SESSION_DATA_DIR", f"{data}/sessions")
    return [sessions, f"{data}/tasks", *machine.tasks("saoudrizwan.claude-dev")]


def _goose(machine: Machine) -> list[str]:
    root = machine.folder("GOOSE_PATH_ROOT")
    return [root and f"{root}/data/sessions", f"{machine.data}/goose/sessions"]


def _qwen(machine: Machine) -> list[str]:
    homes = (machine.folder("QWEN_RUNTIME_DIR"), machine.folder("QWEN_HOME", "~/.qwen"))
    return [f"{home}/projects" for home in homes if home]


def _aider(machine: Machine) -> list[str]:
    """Its history lies in each project, and nothing lists those that it has been used in."""
    chosen = machine.folder("AIDER_CHAT_HISTORY_FILE")
    histories = [f"{project}/{AIDER_HISTORY}" for project in machine.projects()]
    return [*histories, chosen] if chosen.startswith("/") else histories


def _zed(machine: Machine) -> list[str]:
    homes = (f"{machine.data}/zed", f"{machine.applications}/Zed")
    return [f"{home}/threads/threads.db" for home in homes]


_PLACES: dict[Agent, Callable[[Machine], list[str]]] = {
    "claude": _claude,
    "codex": _codex,
    "opencode": _opencode,
    "pi": _pi,
    "gemini": _gemini,
    "cursor": _cursor,
    "copilot": _copilot,
    "vscode": _vscode,
    "cline": _cline,
    "roo": lambda machine: machine.tasks("rooveterinaryinc.roo-cline"),
    "kilo": lambda machine: _opencode(machine, "kilo") + machine.tasks("kilocode.kilo-code"),
    "goose": _goose,
    "qwen": _qwen,
    "aider": _aider,
    "zed": _zed,
}
