"""This module recognises, adds, updates and removes our entries in a host's own files."""

import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath
from typing import Literal, NamedTuple

from msgspec import Struct, field

from .catalog import HOSTS
from .config_files.document import Document, Keys, Malformed, expect, items_of, lookup
from .permissions import Permission

NAME = "mnemolog"
PROFILE_DEFAULT = "core"
HOOK_TIMEOUT_SECONDS = 10  # Codex asks the user to trust a hook again if this changes


class Launch(NamedTuple):
    """A launch is the program and the environment with which a host starts us."""

    program: str
    environment: Mapping[str, str]
    folders: Mapping[str, str]
    """The variables that name our folders, for a host that hides those they are derived from."""
    profile: str | None = None
    """The server's profile, if one was asked for."""


class FoundEntry(NamedTuple):
    keys: Keys
    program: str


def _is_ours(program: object) -> bool:
    """We write absolute paths, so a bare `mnemolog` or `uvx mnemolog` is the user's own."""
    path = PurePath(program if isinstance(program, str) else "")
    return path.is_absolute() and path.name == NAME


class Hooks(Struct, frozen=True):
    """These entries make a host run our hooks."""

    path: Path
    host: str
    grouped: bool = True
    """Whether handlers sit in groups that share a matcher, as in Claude Code."""
    handler: Mapping[str, object] = field(default_factory=lambda: {"timeout": HOOK_TIMEOUT_SECONDS})
    """What a handler has besides its command."""
    matchers: Mapping[str, str] = {}
    """For the events that should not always start a process."""
    required: Mapping[str, object] = {}
    """Keys without which the host refuses the file."""
    strict: bool | None = None
    """Whether the host reads plain JSON only. None if that is not known."""

    @property
    def events(self) -> Mapping[str, str]:
        return HOSTS[self.host].events

    def containers(self, document: Document) -> list[Keys]:
        """What holds our entries, outermost first. Refuses a file of another shape."""
        expect(document, ("hooks",), dict)
        for event in self.events:
            expect(document, ("hooks", event), list)
        return [("hooks",), *(("hooks", event) for event in self.events)]

    def found(self, document: Document) -> list[FoundEntry]:
        calls = (call for event in self.events for call in self._calls(document, event))
        return [call for call in calls if _is_ours(call.program)]

    def places(self, document: Document) -> list[Keys]:
        return [found.keys for found in self.found(document)]

    def missing(self, document: Document) -> list[str]:
        absent = (hook for event, hook in self.events.items() if not self._calls(document, event))
        return [*dict.fromkeys(absent)]

    def add(self, document: Document, launch: Launch) -> Iterator[str]:
        """Yields warnings."""
        for key, value in self.required.items():
            if key not in document.value:
                document.put((key,), value)
        for event, hook in self.events.items():
            command = shlex.join([launch.program, "hook", hook, "--host", self.host])
            calls = self._calls(document, event)
            if not calls:
                matcher = {"matcher": self.matchers[event]} if event in self.matchers else {}
                handler = {"command": command, **self.handler}
                group = {"hooks": [{"type": "command", **handler}]}
                entry = matcher | (group if self.grouped else handler)
                position = len(lookup(document.value, ("hooks", event)) or ())
                document.put(("hooks", event, position), entry)
            for keys, program in calls:
                if not _is_ours(program):
                    yield f"{self.path} has your own `{NAME} hook {hook}`, which was left alone"
                elif program != launch.program:
                    document.put((*keys, "command"), command)

    def remove(self, document: Document) -> None:
        for keys, _ in reversed(self.found(document)):
            alone = self.grouped and len(lookup(document.value, keys[:-1])) == 1
            document.remove(keys[:-2] if alone else keys)

    def _calls(self, document: Document, event: str) -> list[FoundEntry]:
        """Every handler that runs this event's hook, whoever wrote it."""
        calls, hook = list[FoundEntry](), self.events[event]
        for keys in self._handlers(document, ("hooks", event)):
            words = _words(lookup(document.value, (*keys, "command")))
            if words[1:] == ["hook", hook, "--host", self.host] and _is_ours(words[0]):
                calls.append(FoundEntry(keys, words[0]))
            elif f"{NAME} hook {hook}" in " ".join(words):
                calls.append(FoundEntry(keys, ""))
        return calls

    def _handlers(self, document: Document, event: Keys) -> list[Keys]:
        entries = _items(document, event)
        if not self.grouped:
            return entries
        return [handler for group in entries for handler in _items(document, (*group, "hooks"))]


def _items(document: Document, keys: Keys) -> list[Keys]:
    return [(*keys, index) for index in range(len(items_of(lookup(document.value, keys))))]


def _words(command: object) -> list[str]:
    try:
        return shlex.split(command) if isinstance(command, str) else []
    except ValueError:
        return []


class Server(Struct, frozen=True):
    """This entry makes a host start our MCP server."""

    path: Path
    table: str = "mcpServers"
    dialect: Literal["common", "opencode"] = "common"
    extra: Mapping[str, object] = {}
    required: Mapping[str, object] = {}
    strict: bool | None = None
    variables: Mapping[str, str] = {}
    """Those that the host must set for the server, unless the user has chosen other values."""
    passed_on: tuple[str, ...] | None = None
    """Set if the host hides its environment from a server, but for the variables listed."""

    def containers(self, document: Document) -> list[Keys]:
        expect(document, (self.table,), dict)
        keys = self._keys(document)
        return [keys[:depth] for depth in range(1, len(keys))]

    def found(self, document: Document) -> list[FoundEntry]:
        keys = self._keys(document)
        program = lookup(document.value, (*keys, *self._program))
        return [FoundEntry(keys, program)] if _is_ours(program) else []

    def places(self, document: Document) -> list[Keys]:
        return [found.keys for found in self.found(document)]

    def missing(self, document: Document) -> list[str]:
        entry = lookup(document.value, self._keys(document))
        names = [*self.variables, *(() if self.passed_on is None else ["MNEMOLOG_DATA_DIR"])]
        absent = [name for name in names if lookup(entry, (self._environment, name)) is None]
        return absent + ["env_vars"] * bool(self.passed_on and "env_vars" not in entry)

    def add(self, document: Document, launch: Launch) -> Iterator[str]:
        """An update keeps what the user has tuned, such as the arguments. Yields warnings."""
        keys, section = self._keys(document), self._environment
        usual = {**self.variables, **({} if self.passed_on is None else launch.folders)}
        listed = {"env_vars": [*self.passed_on]} if self.passed_on else {}
        if self.found(document):
            expect(document, (*keys, section), dict)
            entry = lookup(document.value, keys)
            wanted: dict[Keys, object] = {
                (key,): v for key, v in listed.items() if key not in entry
            }
            wanted[self._program] = launch.program
            if launch.profile:
                arguments = self._entry(keys, launch).items()
                wanted |= {(key,): v for key, v in arguments if isinstance(v, list)}
            variables = usual | entry.get(section, {}) | launch.environment
            wanted |= {(section, name): value for name, value in variables.items()}
            for place, value in wanted.items():
                if lookup(document.value, (*keys, *place)) != value:
                    document.put((*keys, *place), value)
        elif NAME in (lookup(document.value, keys[:-1]) or ()):
            yield left_alone(self.path)
        else:
            passed = {section: variables} if (variables := {**usual, **launch.environment}) else {}
            document.put(keys, self._entry(keys, launch) | listed | passed)

    def remove(self, document: Document) -> None:
        for keys, _ in self.found(document):
            document.remove(keys)

    @property
    def _environment(self) -> str:
        return "environment" if self.dialect == "opencode" else "env"

    @property
    def _program(self) -> Keys:
        return ("command", 0) if self.dialect == "opencode" else ("command",)

    def _keys(self, document: Document) -> Keys:
        """OpenCode 2 reads the form of version 1 too, so its own is for files that have it."""
        native = isinstance(lookup(document.value, (self.table, "servers")), dict)
        earlier = lookup(document.value, (self.table, NAME)) is not None
        if self.dialect == "opencode" and native and not earlier:
            return (self.table, "servers", NAME)
        return (self.table, NAME)

    def _entry(self, keys: Keys, launch: Launch) -> dict[str, object]:
        program, serve = launch.program, ["serve", "--profile", launch.profile or PROFILE_DEFAULT]
        if self.dialect == "common":
            return {"command": program, "args": serve, **self.extra}
        visible = {"codemode": False} if "servers" in keys else {"enabled": True}
        return {"type": "local", "command": [program, *serve], **visible}


def left_alone(path: Path | str) -> str:
    return f"{path} has your own server named {NAME}, which was left alone"


Entries = Hooks | Server | Permission


def check_syntax(entries: Entries, document: Document) -> list[str]:
    """Refuses what the host would not load, and gives a warning for what it may not."""
    if entries.strict is False or not (extension := document.extension()):
        return []
    if entries.strict:
        raise Malformed(f"{extension}, but the host reads this file as strict JSON")
    return [f"{entries.path}, {extension}, which the host may not accept in JSON"]
