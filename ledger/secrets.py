"""Masks credentials before they are hashed, stored or indexed.

Only shapes that are secret beyond doubt are masked: a guess would damage commit hashes and ids.
"""

import re
from collections import Counter
from functools import cache
from typing import TypeVar, cast

from msgspec import json, structs

from .codec import text_fields
from .events import ERASED, Event

E = TypeVar("E", bound=Event)

_START = r"(?<![A-Za-z0-9])"
_KEY_LINE = r"-----{} [A-Z0-9 ]{{0,30}}PRIVATE KEY(?: BLOCK)?-----"
# A key with no end line was cut off: take its headers and base64 lines, and spare the prose.
_KEY_BODY = (
    rf"(?:(?:(?!-----)[\s\S]){{0,20000}}+{_KEY_LINE.format('END')}"
    r"|(?:(?:\s|\\[rn])++(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info): \S++))++)"
)
_NO_PLACEHOLDER = r"(?![<{\[]|\$[({]|(?:\$[A-Za-z_]+|\$[A-Z0-9_]+|\*+|%s|\.+)(?![^@&;\s\"']))"
_NO_PORT = r"(?!\d{1,5}[/?#])"
_HOST = r"@(?!sha256:)(?=[\w\[])"
# The address of a page or a file is likelier to hold a path, or to run on into prose, than to hold
# a password with a slash or with digits before a mark. Any other scheme gets no such benefit.
_PAGE_SCHEMES = ("http", "https", "ws", "wss", "file", "webpack", "ssh", "git", "docker")
_OF_A_PAGE = "|".join(f"(?<={scheme}://)" for scheme in _PAGE_SCHEMES)
_PORT_AND_PROSE = r"[^\s:/]{0,256}:\d{1,5}(?:[\])|,;>'`]|[^\0-\x7f])"
_URL_PASSWORDS = (
    rf"://(?!{_OF_A_PAGE})[^\s:/@\"'\[]{{0,256}}:"
    rf"{_NO_PLACEHOLDER}{_NO_PORT}([^\s\"?,]{{1,256}}){_HOST}",
    rf"://(?!(?:{_OF_A_PAGE}){_PORT_AND_PROSE})[^\s:/\"'\[]{{0,256}}:"
    rf"{_NO_PLACEHOLDER}{_NO_PORT}([^\s/\"]{{1,256}}){_HOST}",
    rf"[?&;](?i:password=|passwd=|pwd=(?![/`.~])){_NO_PLACEHOLDER}([^\s&;\"']{{1,256}})",
)
_NO_FILE = r"(?![\w./-]{1,200}/[\w-]{1,80}\.[a-z]{1,4}(?![\w~+/-]))"

# Kind, substrings of which a match holds one, pattern. Where there is a group, it is the secret.
# A secret is taken to the end of its word, or masking it could uncover the start of another.
# The substrings keep ordinary text away from the patterns, which then need no compiling either.
_SHAPES: tuple[tuple[str, tuple[str, ...], str], ...] = (
    ("private key", ("PRIVATE KEY",), _KEY_LINE.format("BEGIN") + _KEY_BODY),
    ("URL password", ("://",), "|".join(_URL_PASSWORDS)),
    ("AWS key", ("AKIA", "ASIA"), _START + r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])"),
    (
        "AWS secret",
        ("ecret_access_key", "ECRET_ACCESS_KEY", "ecretAccessKey"),
        r"(?i:secret_?access_?key)[\"']?\s{0,4}[=:]\s{0,4}[\"']?([A-Za-z0-9/+]{40,})",
    ),
    (
        "GitHub token",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}",
    ),
    ("GitLab token", ("glpat-",), r"glpat-[\w-]{20,}"),
    ("Slack token", ("xox", "xapp-"), _START + r"(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{10,}"),
    ("Slack webhook", ("hooks.slack.com",), r"hooks\.slack\.com/services/([A-Za-z0-9/]{20,})"),
    (
        "API key",
        ("sk-",),
        _START + r"sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{20,})",
    ),
    ("Stripe key", ("k_live_", "k_test_"), _START + r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}"),
    ("Google key", ("AIza",), _START + r"AIza[\w-]{35,}"),
    ("Hugging Face token", ("hf_",), _START + r"hf_[A-Za-z0-9]{30,}"),
    ("package token", ("npm_", "pypi-"), r"npm_[A-Za-z0-9]{36,}|pypi-AgE[\w-]{50,}"),
    ("JWT", ("eyJ",), r"(?<![\w-])eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}"),
    (
        "bearer token",
        ("Bearer ", "bearer "),
        rf"[Bb]earer {_NO_FILE}((?=[A-Za-z._~+/-]{{0,64}}\d)[A-Za-z0-9._~+/-]{{24,}}=*)",
    ),
)
_CUES = tuple((cue, kind, pattern) for kind, cues, pattern in _SHAPES for cue in cues)
_SECRET_CHARS_MIN = 7  # "://:p@h"
_LONG_CHARS_MIN = 200
_ANCHORS = "JKzxk-:ABb_"  # the rarest first
_JSON_FIELDS = ("metadata", "arguments")
_AWS_SECRET_NAME = "secret_access_key="


def _has_cue(text: str) -> bool:
    return any(anchor in text and finder.search(text) for anchor, finder in _cue_finders())


@cache
def _cue_finders() -> list[tuple[str, re.Pattern[str]]]:
    """One scan finds all the cues that share a rare character, in half the time of one for each."""
    groups: dict[str, list[str]] = {}
    for cue, _, _ in _CUES:
        before, anchor, after = cue.partition(next((c for c in _ANCHORS if c in cue), cue[0]))
        groups.setdefault(anchor, []).append(f"(?<={re.escape(before + anchor)}){re.escape(after)}")
    return [(a, re.compile(f"{re.escape(a)}(?:{'|'.join(each)})")) for a, each in groups.items()]


class Masker:
    """Masks texts and counts what it masked, for the reply. Masking twice changes nothing."""

    def __init__(self) -> None:
        self.found: Counter[str] = Counter()

    def text(self, text: str) -> str:
        if len(text) >= _SECRET_CHARS_MIN and (len(text) < _LONG_CHARS_MIN or _has_cue(text)):
            for cue, kind, pattern in _CUES:
                if cue in text:
                    text = self._replace(text, kind, pattern)
        return text

    def warnings(self) -> list[str]:
        found = ", ".join(f"{kind} ({count})" for kind, count in self.found.items())
        return [f"secrets were masked before storing: {found}"] if found else []

    def event(self, event: E) -> E:
        changes: dict[str, object] = {}
        for name in text_fields(type(event)):
            value: str | tuple[str, ...] | None = getattr(event, name)
            if value:
                mask = self._json if name in _JSON_FIELDS else self.text
                masked = mask(value) if isinstance(value, str) else (*map(mask, value),)
                if masked != value:
                    changes[name] = masked
        return structs.replace(event, **changes) if changes else event

    def _json(self, text: str) -> str:
        """String by string, since a match across quotes or escapes would break the JSON."""
        if text == ERASED:
            return text
        value = json.decode(text)
        masked = self._value(value)
        return text if masked == value else json.encode(masked).decode()

    def _value(self, value: object, key: str = "") -> object:
        match value:
            case str():  # an AWS secret is known only by its name, which here is the key
                named = key.replace("_", "").lower().endswith("secretaccesskey")
                name = _AWS_SECRET_NAME if named else ""
                return self.text(name + value).removeprefix(name)
            case list():
                return [self._value(item) for item in cast("list[object]", value)]
            case dict():
                items = cast("dict[str, object]", value).items()
                return {self.text(name): self._value(item, name) for name, item in items}
            case _:
                return value

    def _replace(self, text: str, kind: str, pattern: str) -> str:
        def mask(match: re.Match[str]) -> str:
            self.found[kind] += 1
            start, end = match.span(match.lastindex or 0)
            return f"{text[match.start() : start]}[masked {kind}]{text[end : match.end()]}"

        return re.sub(pattern, mask, text, flags=re.ASCII)
