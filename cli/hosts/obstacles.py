"""This module reads a host's settings for what would stop our hooks or our commands.

It reads the user's files and the project's, and no managed ones.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...ledger.errors import MnemologError
from .config_files.document import items_of, lookup
from .entries import NAME
from .layouts import HostLayout, layout_of
from .plan import InstallPlan, real

_HOOK_SWITCHES = {
    "claude": {"disableAllHooks": True},
    "codex": {"features.hooks": False, "features.codex_hooks": False},
    "gemini": {"hooksConfig.enabled": False},
    "copilot": {"disableAllHooks": True},
}
_REFUSALS = {
    "codex": {"sandbox_mode": "read-only"},
    "cursor": {"type": "workspace_readonly"},
    "opencode": {"permission.bash": "deny", "permission": "deny"},
}
_RULE_LISTS = {
    "claude": ("permissions.deny", "permissions.ask"),
    "gemini": ("tools.exclude",),
}
_COVERS_US = rf"(?:Bash|run_shell_command)(?:\((?:\*|{NAME}(?: recall| remember)?[ :]?\*?)\))?"


class HostSettings:
    """These are a host's settings as they apply in some projects."""

    def __init__(self, plan: InstallPlan, host: HostLayout, projects: Sequence[Path] = ()) -> None:
        self._host = host
        places = dict.fromkeys([None, host.project, *projects])
        paths = (path for place in places for path in layout_of(host.name, place).settings)
        self._files: dict[Path, Any] = {}
        for path in paths:
            with suppress(MnemologError), plan.document(path) as document:
                self._files[path] = document.value

    def values(self, name: str) -> list[tuple[Path, Any]]:
        """Each file that sets it, and its value. A later one overrides an earlier."""
        found = ((path, lookup(v, (*name.split("."),))) for path, v in self._files.items())
        return [(path, value) for path, value in found if value is not None]

    def value(self, name: str) -> Any:
        return next((value for _, value in reversed(self.values(name))), None)

    def items(self, name: str) -> list[tuple[Path, str]]:
        found = ((path, each) for path, value in self.values(name) for each in items_of(value))
        return [(path, each) for path, each in found if isinstance(each, str)]

    @property
    def has_plugin(self) -> bool:
        enabled: dict[str, object] = {}
        for _, plugins in self.values("enabledPlugins") if self._host.name == "claude" else ():
            with suppress(TypeError, ValueError):
                enabled.update(plugins)
        return any(on for name, on in enabled.items() if str(name).startswith(f"{NAME}@"))

    def hook_obstacles(self) -> Iterator[str]:
        for name, off in _HOOK_SWITCHES.get(self._host.name, {}).items():
            for path, value in self.values(name)[-1:]:
                if value is off:
                    yield f"{path} sets {name}, so no hook runs; remove that setting to get hints"

    def command_obstacles(self, data_dir: Path) -> Iterator[str]:
        """Those that no install removes."""
        for name, refusal in _REFUSALS.get(self._host.name, {}).items():
            for path, value in self.values(name)[-1:]:
                if value == refusal:
                    yield f"{path} sets {name} to {value}, so the agent's shell can store nothing"
        for name in _RULE_LISTS.get(self._host.name, ()):
            for path, rule in self.items(name):
                if re.fullmatch(_COVERS_US, rule):
                    yield f"{path} has {rule} in {name}, which holds up memory commands"
        for path, folder in self.items("sandbox.filesystem.denyWrite"):
            if _covers(folder, data_dir):
                yield f"{path} has {folder} in denyWrite, so the sandbox cannot store a memory"
        if (profile := self._codex_profile) and profile != ":danger-full-access":
            rules = self.value(f"permissions.{profile}.filesystem")
            writable = [key for key in rules or () if lookup(rules, (key,)) == "write"]
            if not any(_covers(each, data_dir) for each in writable):
                yield (
                    f"its permission profile {profile} cannot write the data folder; use one that "
                    f'has "{data_dir}" = "write" under [permissions.NAME.filesystem]'
                )

    def confines(self, data_dir: Path) -> bool:
        """Whether a sandbox is on, and lacks the data folder in the list that we add to."""
        if not (sandbox := self._host.sandbox) or not self._is_sandboxed():
            return False
        folders = self.items(sandbox.name)
        if self._host.name == "codex":  # a project's list replaces the user's
            last = [path for path, _ in self.values(sandbox.name)[-1:]]
            folders = [(path, folder) for path, folder in folders if path in last]
        return not any(_covers(folder, data_dir) for _, folder in folders)

    def _is_sandboxed(self) -> bool:
        match self._host.name:
            case "codex":
                is_usual = self.value("sandbox_mode") in (None, "workspace-write")
                return is_usual and not self._codex_profile
            case "cursor":
                return self.value("type") in (None, "workspace_readwrite")
            case "gemini":
                return bool(self.value("tools.sandbox") or self.value("security.toolSandboxing"))
            case _:
                return self.value("sandbox.enabled") is True

    @property
    def _codex_profile(self) -> str | None:
        """A profile takes the place of the sandbox's older settings, unless the mode is set."""
        return None if self.value("sandbox_mode") else self.value("default_permissions")


def _covers(folder: str, data_dir: Path) -> bool:
    with suppress(RuntimeError, ValueError):
        path = Path(folder).expanduser()
        return path.is_absolute() and data_dir.is_relative_to(real(path))
    return False
