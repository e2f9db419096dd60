"""This module declares each host's files, in a function that has the host's name."""

import os
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec import Struct, structs

from . import content
from .content import KEEPER
from .entries import NAME, Hooks, Server


class HostLayout(Struct, frozen=True, kw_only=True):
    """A layout says what one host needs and where: in the user's folders, or in one project."""

    folder: Path
    programs: tuple[str, ...]
    skills: Path
    servers: tuple[Server, ...]
    """Every file where the server may be declared. A new entry goes in the first that exists, or
    else in the last."""
    keeper: Mapping[Path, Callable[[], str]] = {}
    hooks: Hooks | None = None
    script: Path | None = None
    """Stands in for hooks where a host has none."""
    next_step: str = ""
    name: str = ""
    project: Path | None = None

    def command(self, verb: str) -> str:
        """Gives the command line that runs a verb for this host, in this place."""
        where = ["--project", str(self.project)] if self.project else []
        return shlex.join([NAME, verb, self.name, *where])

    def files(self, program: str) -> dict[Path, str]:
        texts = content.skills(self.skills) | {path: text() for path, text in self.keeper.items()}
        if self.script:
            texts[self.script] = content.script(self.name, program)
        return {path: content.stamped(path, text) for path, text in texts.items()}


def layout_of(name: str, project: Path | None) -> HostLayout:
    return structs.replace(globals()[name](project), name=name, project=project)


def _variable(name: str) -> Path | None:
    value = os.environ.get(name)
    return Path(value).expanduser().absolute() if value else None


def _shared_skills(project: Path | None) -> Path:
    return (project or Path.home()) / ".agents" / "skills"


def claude(project: Path | None) -> HostLayout:
    moved = _variable("CLAUDE_CONFIG_DIR")
    folder = project / ".claude" if project else moved or Path.home() / ".claude"
    servers = project / ".mcp.json" if project else (moved or Path.home()) / ".claude.json"
    return HostLayout(
        folder=folder,
        programs=("claude",),
        skills=folder / "skills",
        keeper={folder / "agents" / f"{KEEPER}.md": content.claude_keeper},
        hooks=Hooks(folder / "settings.json", "claude", strict=True),
        servers=(Server(servers, extra={"type": "stdio"}),),
    )


def codex(project: Path | None) -> HostLayout:
    folder = project / ".codex" if project else _variable("CODEX_HOME") or Path.home() / ".codex"
    return HostLayout(
        folder=folder,
        programs=("codex",),
        skills=_shared_skills(project),
        keeper={folder / "agents" / f"{KEEPER}.toml": content.codex_keeper},
        hooks=Hooks(folder / "hooks.json", "codex"),
        servers=(Server(folder / "config.toml", "mcp_servers"),),
        next_step="In Codex, open /hooks and trust the three hooks: until then it skips them.",
    )


def opencode(project: Path | None) -> HostLayout:
    usual = (_variable("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"
    folder = project / ".opencode" if project else _variable("OPENCODE_CONFIG_DIR") or usual
    configs = [(project or folder) / name for name in ("opencode.jsonc", "opencode.json")]
    if not project:
        named = _variable("OPENCODE_CONFIG")
        configs = [named] if named else [*configs, folder / "config.json", configs[-1]]
    keeper = folder / "agents" / f"{KEEPER}.md"
    return HostLayout(
        folder=folder,
        programs=("opencode",),
        skills=_shared_skills(project),
        keeper={keeper: lambda: content.markdown_keeper(mode="subagent")},
        script=folder / "plugins" / f"{NAME}.js",
        servers=tuple(Server(path, "mcp", "opencode") for path in configs),
    )


def cursor(project: Path | None) -> HostLayout:
    folder = (project or Path.home()) / ".cursor"
    return HostLayout(
        folder=folder,
        programs=("cursor", "cursor-agent"),
        skills=folder / "skills",
        keeper={folder / "agents" / f"{KEEPER}.md": lambda: content.markdown_keeper(name=KEEPER)},
        hooks=Hooks(folder / "hooks.json", "cursor", grouped=False, required={"version": 1}),
        servers=(Server(folder / "mcp.json"),),
    )


def pi(project: Path | None) -> HostLayout:
    usual = _variable("PI_CODING_AGENT_DIR") or Path.home() / ".pi" / "agent"
    folder = project / ".pi" if project else usual
    return HostLayout(
        folder=folder,
        programs=("pi",),
        skills=_shared_skills(project),
        script=folder / "extensions" / f"{NAME}.ts",
        servers=(Server(folder / "mcp.json", extra={"exposure": "direct"}),),
        next_step="Pi reads a project's .pi folder only once you trust it." if project else "",
    )
