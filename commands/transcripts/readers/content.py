"""This module reads what the agents' records have in common: text, tool calls and times.

Every message passes through here, so a pattern runs only on text that has a cheap cue for it.
"""

import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, cast

from msgspec import json

from ....ledger.clock import micros_of
from ....ledger.events import Micros
from ....projections.message_runs import Use, values, with_strings
from ...runtime.limits import TEXT_CHARS_MAX

FILES_MAX = 50
PATH_CHARACTERS_MAX = 1024
BASE64_CHARACTERS_MIN = 256
CALL_ID_CHARACTERS_MAX = 256
ARGUMENTS_DEPTH_MAX = 50
UNCLOSED_TAGS_MAX = 50
OMITTED = "[base64]"
NO_OUTPUT = "[no output]"
SHORTENED = "<tool_output_masked>"
"""Starts what Gemini CLI logs over an old tool output, to save context."""

_UNKNOWN = Use()
_NUMBER = re.compile(r"(-?\d{1,10})(?:\.0)?")
_DATA_URL = re.compile(r"data:[\w.+/-]{0,100}(?:;[\w.=-]{1,50}){0,4};base64,[A-Za-z0-9+/=_-]*")
_BASE64 = re.compile(
    rf"(?<![A-Za-z0-9+/])(?:[A-Za-z0-9+/]{{{BASE64_CHARACTERS_MIN},}}"
    r"|(?:[A-Za-z0-9+/]{60,76}\r?\n){4,}(?:[A-Za-z0-9+/]{1,76}(?==|$))?)={0,2}"
)

_WRAPPERS = (
    "mnemolog-memory|system-reminder|command-name|command-message|local-command-caveat"
    "|local-command-stdout|local-command-stderr|task-notification|fork-boilerplate"
    "|user-prompt-submit-hook|ide_opened_file|ide_selection|ide_diagnostics|environment_context"
    "|user_instructions|recommended_plugins|skill|turn_aborted|subagent_notification"
    "|user_shell_command|user_action|session_context|hook_context"
)
_OPENING = re.compile(rf"<({_WRAPPERS})(?: [^<>]{{0,2000}})?>")
_ARGUMENTS = re.compile(r"\A\s*<command-args>(.*)</command-args>", re.DOTALL)
_IMAGE_MARK = re.compile(r"<image name=[^<>]{0,2000}>|</?image>")
_WHOLLY_INJECTED = (
    "Base directory for this skill:",
    "Caveat: The messages below were generated",
    "[Request interrupted by user",
)
_CONTEXT_FIRST = ("# Files mentioned by the user:", "# Context from my IDE setup:")
_REQUEST = re.compile(r"^## My request.{0,20}$", re.MULTILINE)

_PATH_ARGUMENTS = (
    "file_path", "filePath", "notebook_path", "absolute_path", "path", "file", "target_file",
    "targetFile", "relativeWorkspacePath",
)  # fmt: skip
_FOLDER_TOOLS = (
    "grep", "glob", "find", "ls", "list", "list_dir", "list_directory", "grep_files", "grep_search",
    "list_files", "search_files", "codebase_search", "list_code_definition_names", "tree",
    "copilot_listdirectory",
)  # fmt: skip
# In a script, a patch is a string literal: its lines end with a backslash and an n.
_PATCH_HEADER = re.compile(r"\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)")
_SHOWING = re.compile(
    r"(?:^|&&|;)\s*(?:cat|nl(?: -ba)?|(?:head|tail)(?: -n)?(?: [-+]?\d+)?|sed -n \S+)"
    r"((?: [\w./@][\w./@+-]*)+) *(?=$|&&|;|\|)"
)


def fields(value: Any) -> dict[str, Any]:
    """A JSON object, or an empty one in place of anything else."""
    return cast("dict[str, Any]", value) if isinstance(value, dict) else {}


def items(value: Any) -> list[Any]:
    return cast("list[Any]", value) if isinstance(value, list) else []


def string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def texts(content: Any) -> list[str]:
    """The text of a string, or of each block in a list. Images and the like have none."""
    if isinstance(content, str):
        return [content]
    blocks = items(content) or [content]
    return [
        text for block in blocks if (text := string(block) or string(fields(block).get("text")))
    ]


def plain(text: str) -> str:
    """Without base64, data URLs, or space at either end."""
    return _without_base64(text).strip()


def _without_base64(text: str) -> str:
    if ";base64," in text:
        text = _DATA_URL.sub(OMITTED, text)
    if len(text) >= BASE64_CHARACTERS_MIN and _has_unspaced_stretch(text):
        text = _BASE64.sub(_omit, text)
    return text


def _has_unspaced_stretch(text: str) -> bool:
    start, last = 0, len(text) - 240
    while start <= last:
        start = text.rfind(" ", start, start + 240) + 1
        if not start:
            return True
    return False


def _omit(match: re.Match[str]) -> str:
    """Lists of hashes and of paths use the same alphabet, but not both cases so evenly."""
    run = match[0]
    sample = run[:1024]
    return OMITTED if sum(map(str.isupper, sample)) * 5 > len(sample) else run


def split_prompt(text: str) -> list[tuple[str, bool]]:
    """One block of user text as plain parts in order, each with whether it was injected."""
    text = plain(text)
    if text.startswith(_WHOLLY_INJECTED):
        return [(text, True)]
    parts = _parts(text) if "<" in text or text.startswith("#") else [(text, False)]
    return [(kept, injected) for part, injected in parts if (kept := part.strip())]


def _parts(text: str) -> Iterator[tuple[str, bool]]:
    start = 0
    if text.startswith("# AGENTS.md instructions"):
        head, closing, _ = text.partition("</INSTRUCTIONS>")
        start = len(head) + len(closing)
    elif text.startswith(_CONTEXT_FIRST) and (request := _REQUEST.search(text)):
        start = request.end()
    yield text[:start], True
    for opening, end in elements(text, _OPENING, start):
        yield _typed(text[start : opening.start()]), False
        yield text[opening.start() : (start := end)], True
    yield _typed(text[start:]), False


def elements(
    text: str, tags: re.Pattern[str], start: int = 0
) -> Iterator[tuple[re.Match[str], int]]:
    """Each outermost opening tag, whose name is the first group, and where its element ends."""
    unclosed: set[str] = set()
    for opening in tags.finditer(text, start):
        name = opening[1]
        if opening.start() < start or name in unclosed:
            continue
        if (end := text.find(f"</{name}>", opening.end())) >= 0:
            yield opening, (start := end + len(name) + 3)
        elif len(unclosed) < UNCLOSED_TAGS_MAX:  # Someone is only talking about the tag.
            unclosed.add(name)
        else:
            return


def inside(opening: re.Match[str], end: int) -> str:
    """The text between the tags of what `elements` has found."""
    return opening.string[opening.end() : end - len(opening[1]) - 3]


def _typed(text: str) -> str:
    """A slash command's arguments are a person's words; the marks around an image are not."""
    return _IMAGE_MARK.sub("", _ARGUMENTS.sub(r"\1", text)) if "<" in text else text


def call_text(name: str, arguments: Any) -> str:
    """A tool's name, then its arguments' values, one to a line."""
    return plain("\n".join([name, *values(arguments)]))


def call_use(name: str, arguments: Any, text: str, call_id: Any = None) -> Use:
    """`text` is the call's `call_text`. What is not an object is kept under the name `input`."""
    named = fields(arguments) or ({} if arguments in (None, {}) else {"input": arguments})
    try:
        stored = json.encode(named).decode()
    except RecursionError:
        return Use(_call_id(call_id))
    if not name or text.partition("\n")[0] != name or _is_too_deep(named, stored):
        return Use(_call_id(call_id))
    if OMITTED in text:
        stored = json.encode(with_strings(named, _without_base64)).decode()
    return Use(_call_id(call_id), stored if len(name) + len(stored) <= TEXT_CHARS_MAX else None)


def _is_too_deep(value: Any, encoded: str) -> bool:
    if encoded.count("{") + encoded.count("[") < ARGUMENTS_DEPTH_MAX:
        return False
    level: list[Any] = [value]
    for _ in range(ARGUMENTS_DEPTH_MAX):
        if not (level := [v for outer in level for v in items(outer) or fields(outer).values()]):
            return False
    return True


def result_use(call_id: Any = None, failed: Any = None, exit_code: Any = None) -> Use | None:
    """From whatever the log has in those places. An exit code other than 0 is a failure."""
    is_scalar = isinstance(exit_code, int | float | str)
    code = exit_code_in(_NUMBER.fullmatch(str(exit_code))) if is_scalar else None
    flag = failed if isinstance(failed, bool) else None
    use = Use(_call_id(call_id), None, flag if code is None else bool(flag or code), code)
    return None if use == _UNKNOWN else use


def result_text(output: str, use: Use | None) -> str:
    """A tool that printed nothing still has a result, if the log says how it ended."""
    has_ended = use is not None and (use.failed or use.exit_code is not None)
    return plain(output) or (NO_OUTPUT if has_ended else "")


def exit_code_in(match: re.Match[str] | None) -> int | None:
    return int(match[1]) if match else None


def _call_id(value: Any) -> str | None:
    return string(value)[:CALL_ID_CHARACTERS_MAX] or None


def call_files(name: str, arguments: Any, cwd: str | None) -> tuple[str, ...]:
    """The files that a tool call names, patches, or shows with a simple shell command."""
    named = fields(arguments)
    found: list[str] = []
    if name.lower() not in _FOLDER_TOOLS:
        found += [string(named[key]) for key in _PATH_ARGUMENTS if key in named]
        found += [string(fields(each).get("path", each)) for each in items(named.get("files"))]
    command = named.get("command") or named.get("cmd")
    command = string(items(command)[-1] if items(command) else command)
    patch = string(named.get("input") or named.get("patchText") or named.get("patch") or arguments)
    for text in (command, patch):
        if "*** Begin Patch" in text:
            text = text.replace("\\n", "\n") if "*** Begin Patch\\n" in text else text
            found += [path.strip() for path in _PATCH_HEADER.findall(text)]
    # After a `cd`, the folder that a relative path starts from is anyone's guess.
    if command and "\n" not in command and "cd " not in command:
        found += [path for paths in _SHOWING.findall(command[:2000]) for path in paths.split()]
    if not found:
        return ()
    if folder := string(named.get("workdir")):
        cwd = absolute(folder, cwd)
    paths = (p for p in found if 0 < len(p) <= PATH_CHARACTERS_MAX and "\n" not in p)
    return tuple(dict.fromkeys(absolute(path, cwd) for path in paths))[:FILES_MAX]


def absolute(path: str, cwd: str | None) -> str:
    if path.startswith("~") or path[1:3] in (":\\", ":/") or "://" in path:
        return path
    return os.path.normpath(path if path.startswith("/") or not cwd else f"{cwd}/{path}")


def time_of(value: Any) -> Micros | None:
    """From ISO 8601 (UTC unless it says otherwise), or from seconds or milliseconds since 1970."""
    if isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            return None
        at = micros_of(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
        return at if 0 < at < 1e17 else None
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 < value < 1e14:
        return round(value * (1000 if value >= 1e11 else 1_000_000))
    return None
