"""This module declares each host's files, in a function that has the host's name."""

import shlex
from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec import Struct, structs

from . import content
from .catalog import HOSTS, copilot_folder, copilot_hooks, cursor_folder, cursor_hooks, variable
from .content import KEEPER
from .entries import HOOK_TIMEOUT_SECONDS, NAME, Hooks, Server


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


def _tools(host: str) -> str:
    return "|".join(HOSTS[host].tools)


def _shared_skills(project: Path | None) -> Path:
    return (project or Path.home()) / ".agents" / "skills"


def claude(project: Path | None) -> HostLayout:
    moved = variable("CLAUDE_CONFIG_DIR")
    folder = project / ".claude" if project else moved or Path.home() / ".claude"
    servers = project / ".mcp.json" if project else (moved or Path.home()) / ".claude.json"
    return HostLayout(
        folder=folder,
        programs=("claude",),
        skills=folder / "skills",
        keeper={folder / "agents" / f"{KEEPER}.md": content.claude_keeper},
        hooks=Hooks(
            folder / "settings.json",
            "claude",
            matchers={"PostToolUse": _tools("claude")},
            strict=True,
        ),
        servers=(Server(servers, extra={"type": "stdio"}),),
    )


def codex(project: Path | None) -> HostLayout:
    folder = project / ".codex" if project else variable("CODEX_HOME") or Path.home() / ".codex"
    return HostLayout(
        folder=folder,
        programs=("codex",),
        skills=_shared_skills(project),
        keeper={folder / "agents" / f"{KEEPER}.toml": content.codex_keeper},
        hooks=Hooks(folder / "hooks.json", "codex", matchers={"PostToolUse": _tools("codex")}),
        servers=(Server(folder / "config.toml", "mcp_servers"),),
        next_step="In Codex, open /hooks and trust the new hooks: until then it skips them.",
    )


def opencode(project: Path | None) -> HostLayout:
    usual = (variable("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"
    folder = project / ".opencode" if project else variable("OPENCODE_CONFIG_DIR") or usual
    configs = [(project or folder) / name for name in ("opencode.jsonc", "opencode.json")]
    if not project:
        named = variable("OPENCODE_CONFIG")
        configs = [named] if named else [*configs, folder / "config.json", configs[-1]]
    keeper = folder / "agents" / f"{KEEPER}.md"
    return HostLayout(
        folder=folder,
        programs=("opencode",),
        skills=_shared_skills(project),
        keeper={keeper: lambda: content.markdown_keeper(mode="subagent")},
        script=folder / "plugins" / f"{NAME}.js",
        servers=tuple(Server(path, "mcp", "opencode", strict=False) for path in configs),
    )


def cursor(project: Path | None) -> HostLayout:
    folder = cursor_folder(project)
    return HostLayout(
        folder=folder,
        programs=("cursor", "cursor-agent"),
        skills=folder / "skills",
        keeper={folder / "agents" / f"{KEEPER}.md": lambda: content.markdown_keeper(name=KEEPER)},
        hooks=Hooks(
            cursor_hooks(project),
            "cursor",
            grouped=False,
            matchers={"postToolUse": f"^({_tools('cursor')})$"},
            required={"version": 1},
        ),
        servers=(Server(folder / "mcp.json"),),
    )


def pi(project: Path | None) -> HostLayout:
    usual = variable("PI_CODING_AGENT_DIR") or Path.home() / ".pi" / "agent"
    folder = project / ".pi" if project else usual
    return HostLayout(
        folder=folder,
        programs=("pi",),
        skills=_shared_skills(project),
        script=folder / "extensions" / f"{NAME}.ts",
        servers=(Server(folder / "mcp.json", extra={"exposure": "direct"}),),
        next_step="Pi reads a project's .pi folder only once you trust it." if project else "",
    )


def gemini(project: Path | None) -> HostLayout:
    top = project or variable("GEMINI_CLI_HOME") or Path.home()
    folder = top / ".gemini"
    # It announces a compression before every request, whether or not one follows.
    matchers = {"AfterTool": f"^({_tools('gemini')})$", "PreCompress": "manual"}
    handler = {"timeout": HOOK_TIMEOUT_SECONDS * 1000}
    settings = folder / "settings.json"
    return HostLayout(
        folder=folder,
        programs=("gemini",),
        skills=_shared_skills(top),
        keeper={folder / "agents" / f"{KEEPER}.md": lambda: content.markdown_keeper(name=KEEPER)},
        hooks=Hooks(settings, "gemini", handler=handler, matchers=matchers, strict=False),
        servers=(Server(settings, strict=False),),
        next_step="Gemini CLI runs hooks only in folders that you trust.",
    )


def copilot(project: Path | None) -> HostLayout:
    folder = copilot_folder(project)
    keeper = folder / "agents" / f"{KEEPER}.agent.md"
    servers = folder / ("mcp.json" if project else "mcp-config.json")
    return HostLayout(
        folder=folder,
        programs=("copilot",),
        skills=folder / "skills",
        keeper={keeper: lambda: content.markdown_keeper(name=KEEPER)},
        hooks=Hooks(
            copilot_hooks(project),
            "copilot",
            grouped=False,
            handler={"type": "command", "timeoutSec": HOOK_TIMEOUT_SECONDS},
            matchers={"postToolUse": _tools("copilot")},
            required={"version": 1},
        ),
        servers=(Server(servers, extra={"type": "local", "tools": ["*"]}),),
        next_step="Copilot CLI reads a project's hooks only once you trust it." if project else "",
    )
