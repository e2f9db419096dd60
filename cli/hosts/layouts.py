"""This module declares each host's files, in a function that has the host's name."""

import shlex
from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec import Struct, structs

from . import content
from .catalog import HOSTS, copilot_folder, copilot_hooks, cursor_folder, cursor_hooks, variable
from .content import KEEPER
from .entries import HOOK_TIMEOUT_SECONDS, NAME, Hooks, Server
from .permissions import EVERYDAY_VERBS, Permission

_PASSED_ON = (
    *("MNEMOLOG_API_KEY", "MNEMOLOG_MODEL", "MNEMOLOG_SSH", "MNEMOLOG_REMOTE_SECONDS"),
    *("MNEMOLOG_HALF_LIFE_DAYS", "MNEMOLOG_CONFIDENCE_FLOOR"),
    *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"),
    *("HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_ENDPOINT", "HF_TOKEN"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
    *("http_proxy", "https_proxy", "all_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "SSH_AUTH_SOCK"),
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME", "PI_CODING_AGENT_DIR"),
)
"""What the server needs to find the model, the remotes and the agents' logs."""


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
    settings: tuple[Path, ...] = ()
    """The files that may stop our hooks or commands. A later one overrides an earlier."""
    sandbox: Permission | None = None
    """The list of the folders that the host's sandbox may write."""
    verbs: Permission | None = None
    """Rules that allow the everyday verbs, where the host asks and they do not lift its sandbox."""
    policy: Mapping[Path, Callable[[], str]] = {}
    """The same, as a file of our own."""
    next_step: str = ""
    name: str = ""
    project: Path | None = None

    def command(self, verb: str) -> str:
        """Gives the command line that runs a verb for this host, in this place."""
        where = ["--project", str(self.project)] if self.project else []
        return shlex.join([NAME, verb, self.name, *where])

    def permissions(self, data_dir: Path) -> list[Permission]:
        return [*filter(None, (self.sandbox and self.sandbox.of(str(data_dir)), self.verbs))]

    def files(self, program: str, *, permissions: bool = True) -> dict[Path, str]:
        made = {**self.keeper, **(self.policy if permissions else {})}
        texts = content.skills(self.skills) | {path: text() for path, text in made.items()}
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
    settings = folder / "settings.json"
    rules = (f"Bash({NAME} {verb} *)" for verb in EVERYDAY_VERBS)
    return HostLayout(
        folder=folder,
        programs=("claude",),
        skills=folder / "skills",
        keeper={folder / "agents" / f"{KEEPER}.md": content.claude_keeper},
        hooks=Hooks(settings, "claude", matchers={"PostToolUse": _tools("claude")}, strict=True),
        servers=(Server(servers, extra={"type": "stdio"}),),
        settings=(settings, folder / "settings.local.json"),
        sandbox=Permission(settings, ("sandbox", "filesystem", "allowWrite"), strict=True),
        verbs=Permission(settings, ("permissions", "allow"), (*rules,), strict=True),
    )


def codex(project: Path | None) -> HostLayout:
    folder = project / ".codex" if project else variable("CODEX_HOME") or Path.home() / ".codex"
    config, users = folder / "config.toml", project and codex(None).settings[0]
    return HostLayout(
        folder=folder,
        programs=("codex",),
        skills=_shared_skills(project),
        keeper={folder / "agents" / f"{KEEPER}.toml": content.codex_keeper},
        hooks=Hooks(folder / "hooks.json", "codex", matchers={"PostToolUse": _tools("codex")}),
        servers=(Server(config, "mcp_servers", passed_on=_PASSED_ON),),
        settings=(config,),
        sandbox=Permission(config, ("sandbox_workspace_write", "writable_roots"), hides=users),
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
        settings=(*configs,),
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
        # Its Agents window starts the user's servers in the home folder.
        servers=(
            Server(folder / "mcp.json", variables={"MNEMOLOG_PROJECT_DIR": "${workspaceFolder}"}),
        ),
        settings=(folder / "sandbox.json",),
        sandbox=Permission(folder / "sandbox.json", ("additionalReadwritePaths",)),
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
    settings, users = folder / "settings.json", project and gemini(None).settings[0]
    policy = {folder / "policies" / f"{NAME}.toml": content.gemini_policy}
    return HostLayout(
        folder=folder,
        programs=("gemini",),
        skills=_shared_skills(top),
        keeper={folder / "agents" / f"{KEEPER}.md": lambda: content.markdown_keeper(name=KEEPER)},
        hooks=Hooks(settings, "gemini", handler=handler, matchers=matchers, strict=False),
        servers=(Server(settings, strict=False),),
        settings=(settings,),
        sandbox=Permission(settings, ("tools", "sandboxAllowedPaths"), strict=False, hides=users),
        policy={} if project else policy,  # it reads no policies from a project
        next_step="Gemini CLI runs hooks only in folders that you trust.",
    )


def copilot(project: Path | None) -> HostLayout:
    folder = copilot_folder(project)
    keeper = folder / "agents" / f"{KEEPER}.agent.md"
    servers = folder / ("mcp.json" if project else "mcp-config.json")
    settings = folder / ("copilot/settings.json" if project else "settings.json")
    writable = ("sandbox", "userPolicy", "filesystem", "readwritePaths")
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
        servers=(Server(servers, extra={"type": "local", "tools": ["*"]}, passed_on=()),),
        settings=(settings,),
        sandbox=None if project else Permission(settings, writable, strict=False),
        next_step="Copilot CLI reads a project's hooks only once you trust it." if project else "",
    )
