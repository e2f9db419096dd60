"""A cue is a file, a command or an error at which a memory applies.

A memory's author may state cues, and its texts imply more. The graph and the sessions index each
cue under one key, so a hook finds the candidates with a few seeks and opens no search index.
`commands/hints/triggers.py` lists the keys that a tool call could match.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from ..ledger.events import CueKind, Id
from .tables.versioned_view import View

MEMORIES_BY_CUE = b"c"  # an implied cue's kind and key
STATED_CUES_BY_KEY = b"K"  # kind, key
MEMORIES_BY_CITED_PATH = b"P"  # the path of checked evidence
MEMORIES_BY_CITED_NAME = b"M"  # its last part
ANY_FILE = "*"
IMPLIED_CUES_MAX = 100
"""In one text. A pasted listing would otherwise apply to everything."""
TEXT_CHARS_MAX = 20_000
SIMPLE_COMMANDS_MAX = 12
CHOICES = r"\{([^{},]*,[^{}]*)\}"
"""Braces with no comma are part of a name, as in a template's folder."""

_WILDCARDS = frozenset("*?[")
_PATH = (
    r"(?<![\w./@*~:-])(?:repo://|\./)?((?<!\+)(?:[\w.@*+-]++/)++[\w.@*+-]*+"
    r"|[\w*-]*+(?:\.[\w-]+)*\.[a-z][a-z\d]{0,9}+(?![\w(]|\.\w)|[A-Z][a-z]{2,12}file\b)"
)
_CITED = r"(?m)^[0-9a-f]{32} repo://([^#\n]+)"
_SHELL = r"""^\s*(?:\S*/)?(?:ba|z|da)?sh\s+-\w*c\s+"""
_HERE_DOCUMENT = r"""(?s)<<-?\s*+["']?(\w++)["']?([^\n]*+)\n.*?(?:\n[ \t]*+\1\b|$)"""
_SIMPLE_COMMAND = r"""(?:"[^"]*+"|'[^']*+'|\\\n|[<>]&|[^;|&\n()])++"""
_ASSIGNMENTS = r"""^\s*(?:env\s+)?(?:[A-Za-z_]\w*=(?:"[^"]*+"|'[^']*+'|\S)*+\s*)+"""
_WRAPPERS = (
    *("sudo", "time", "env", "nice", "timeout", "exec", "npx", "bunx", "uvx"),
    *("uv run", "poetry run", "pdm run", "pipenv run", "python -m", "pnpm exec", "bundle exec"),
)
_WITH_SUBCOMMANDS = (
    "npm|pnpm|yarn|bun|deno|cargo|go|make|just|git|gh|docker|docker-compose|kubectl|helm|terraform"
    "|pip|uv|poetry|conda|mvn|gradle|gradlew|dotnet|bazel|rails|rake|mix|composer|alembic|prisma"
    "|pre-commit|ruff|brew|apt|systemctl|aws|gcloud"
)
_PLAIN_COMMAND = (
    rf"(?<![\w./-])(?:(?:{_WITH_SUBCOMMANDS})(?: run| compose)? [a-z][\w:-]*+"
    r"|(?<=python -m )[\w.]++|[a-z][\w-]{2,20}+(?= --?[a-zA-Z]))"
)
READING_COMMANDS = frozenset(
    """awk bat cat cd diff echo egrep fd file find grep head jq less ls nl printf pwd rg sed sort
    stat tail tree wc which""".split()  # noqa: SIM905
)
# Agents run these all the time too, so to mention one says nothing of when a memory applies.
_EVERYDAY_COMMANDS = ("git status", "git diff", "git log", "git show", "python", "node", "bash")
_ERROR_CODE = (
    r"\b(?:[A-Z][A-Za-z]{2,40}(?:Error|Exception|Warning)|E(?!RROR)[A-Z]{4,15}|ERR_[A-Z_]{3,60}"
    r"|(?!SHA|RFC|ISO|PEP|AES|RSA|L\d)[A-Z]{1,4}\d{3,5})\b"
)
_EVERYDAY_ERRORS = (
    r"(Type|Value|Key|Index|Assertion|Attribute|Runtime|Name|Syntax|Reference|Import|OS|IO"
    r"|NotImplemented)Error"
)
_QUOTED = r"""(?<!\w)(?:`([^`\n]{3,200})`|"([^"\n]{8,200})"|'([^'\n]{8,200})'|“([^”\n]{8,200})”)"""
_ERROR_WORDS_MIN = 3
_ERROR_TOKEN = r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+"
"""Chinese and Japanese have no spaces, so each of their characters counts as a word."""


class Cue(NamedTuple):
    kind: CueKind
    text: str

    @property
    def key(self) -> str:
        """A part that everything which matches the cue must have."""
        if self.kind == "file":
            return _file_key(self.text)
        if self.kind == "command":
            words = [word for each in simple_commands(self.text) for word in command_words(each)]
        else:
            words = error_words(self.text)
        return max(words, key=len, default="")


def link_stated_cue(view: View, id: Id, cue: Cue) -> None:
    """These have an index of their own, so that no number of mentions can crowd one out."""
    if cue.kind != "when":
        view.link(id, STATED_CUES_BY_KEY, cue.kind, cue.key)


def link_cited_files(view: View, memory: Id, digests: Iterable[str]) -> None:
    """A digest has the exact path, even one that no text would be taken to name."""
    for path in {unquote(path) for digest in digests for path in re.findall(_CITED, digest)}:
        view.link(memory, MEMORIES_BY_CITED_PATH, path)
        view.link(memory, MEMORIES_BY_CITED_NAME, path.rpartition("/")[2])


def link_implied_cues(view: View, memory: Id, *texts: str | None) -> None:
    for kind, key in {(cue.kind, cue.key) for text in texts if text for cue in implied_cues(text)}:
        view.link(memory, MEMORIES_BY_CUE, kind, key)


def implied_cues(text: str) -> list[Cue]:
    """The paths, commands and errors that a text names."""
    if text.islower() and text.replace("-", "").replace("_", "").isalnum():
        return []  # a plain name, as most entities have
    return [*dict.fromkeys(_implied(text[:TEXT_CHARS_MAX]))][:IMPLIED_CUES_MAX]


def paths_in(text: str) -> Iterator[str]:
    if "/" in text or "file" in text or "." in text[:-1]:
        for path in re.findall(_PATH, text):
            if re.search(r"[^\W\d]", path):
                yield path.rstrip(".")


def _implied(text: str) -> Iterator[Cue]:
    yield from (Cue("file", path) for path in paths_in(text))
    if " " in text:
        yield from filter(None, map(_command, re.findall(_PLAIN_COMMAND, text)))
    if not text[1:].islower():
        codes = re.findall(_ERROR_CODE, text)
        yield from (Cue("error", code) for code in codes if not re.match(_EVERYDAY_ERRORS, code))
    for code, *prose in re.findall(_QUOTED, text) if any(map(text.__contains__, "`\"'“")) else ():
        if re.match(r"[a-z][\w-]*(?: [\w./-]|$)", code) and (command := _command(code)):
            yield command
        quoted = code or "".join(prose)
        words = sum(not word.isdigit() for word in error_tokens(quoted))
        if min(quoted.count(" ") + 1, words) >= _ERROR_WORDS_MIN and " -" not in code:
            yield Cue("error", quoted)


def _command(text: str) -> Cue | None:
    """The program with its subcommand. Options and paths vary from one run to the next."""
    program, *rest = command_words(text) or [""]
    depth = 1 + (rest[:1] == ["compose"]) if re.fullmatch(_WITH_SUBCOMMANDS, program) else 0
    head = " ".join([program, *rest[:depth]])
    bare = not program or (depth and not rest)
    everyday = program in READING_COMMANDS or head in _EVERYDAY_COMMANDS
    return None if bare or everyday else Cue("command", head)


def simple_commands(line: str) -> list[str]:
    """The commands of a shell's line, without any here-document."""
    if shell := re.match(_SHELL, line):
        line = line[shell.end() :].strip().strip("\"'")
    found = re.findall(_SIMPLE_COMMAND, re.sub(_HERE_DOCUMENT, r"\2\n", line))
    return [*filter(typed_words, found[:SIMPLE_COMMANDS_MAX])]


def typed_words(command: str) -> list[str]:
    """The words of one simple command, after any variables that are set for it."""
    return re.findall(r"""[^\s"'`=]+""", re.sub(_ASSIGNMENTS, "", command))


def command_words(command: str) -> list[str]:
    """The words of one simple command, from the program on, whatever wraps or locates it."""
    words = typed_words(command)
    while words:
        words[0] = re.sub(r"^.*/|(?<=python)[\d.]+$|(?<=pip)3$", "", words[0])
        if " ".join(words[:2]) in _WRAPPERS and len(words) > 2:
            del words[:2]
        elif len(words) > 1 and (words[0] in _WRAPPERS or words[0].rstrip("sm").isdigit()):
            del words[0]
        else:
            break
    if words[1:2] == ["run"] and words[0] in ("npm", "pnpm", "yarn", "bun"):
        del words[1]
    return [word.removeprefix("./") for word in words]


def error_words(text: str) -> list[str]:
    """A message's numbers differ from run to run, but that of `exit code 137` is all it says."""
    tokens = error_tokens(text)
    words = [word for word in tokens if not word.isdigit()]
    return words if len(words) >= _ERROR_WORDS_MIN else tokens


def error_tokens(text: str) -> list[str]:
    # The ranges take 3 ms to compile.
    return re.findall(r"\w+" if text.isascii() else _ERROR_TOKEN, text.casefold())


def path_parts(path: str) -> list[str]:
    folded = unicodedata.normalize("NFC", path.casefold())
    return [part for part in folded.replace("\\", "/").split("/") if part.strip(".")]


def _file_key(pattern: str) -> str:
    """The last one or two parts with no wildcard, or else the extension."""
    parts = path_parts(pattern := re.sub(CHOICES, "*", pattern))
    literal = [_WILDCARDS.isdisjoint(part) for part in parts]
    for end in reversed(range(len(parts))):
        if literal[end]:
            return "/".join(parts[end - (end > 0 and literal[end - 1]) : end + 1])
    extension = re.search(r"\.\w+$", pattern.casefold())
    return extension[0] if extension else ANY_FILE
