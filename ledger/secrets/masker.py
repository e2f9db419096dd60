"""The masker replaces the secrets that the rules find, in a text or in every text of an event."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import TypeVar

from msgspec import DecodeError, Raw, json, structs

from ..codec import text_fields
from ..events import Event
from .names import named_secrets
from .shapes import shaped_secrets
from .values import Secret

E = TypeVar("E", bound=Event)

_TEXT_CHARS_MIN = 7  # "://:p@h"
_COLOUR_CODE = r"(?:\x1b|\\+(?:u001[bB]|x1[bB]|033))\[[\d;]{0,40}[mK]"
_JSON_STRING = r'"(?:[^"\\]++|\\.)*+"'


class Masker:
    """A masker counts what it has masked, for the reply. Masking twice changes nothing."""

    def __init__(self, *, keep_lines: bool = False) -> None:
        """With `keep_lines`, a secret leaves its line ends behind, so that no line moves."""
        self._keep_lines = keep_lines
        self.found: Counter[str] = Counter()

    def text(self, text: str) -> str:
        """Returns the text with its secrets masked. A JSON text stays valid JSON."""
        # A mask can uncover the start of another secret, so the result is searched again.
        while len(text) >= _TEXT_CHARS_MIN and (secrets := _secrets_in(text)):
            masked = _replaced(text, secrets, self._keep_lines)
            if _is_json(masked) or not _is_json(text):
                self.found.update(secret.kind for secret in secrets)
            elif (masked := re.sub(_JSON_STRING, self._json_string, text)) == text:
                break
            text = masked
        return text

    def event(self, event: E) -> E:
        changes: dict[str, object] = {}
        for name in text_fields(type(event)):
            value: str | tuple[str, ...] | None = getattr(event, name)
            if value:
                masked = self.text(value) if isinstance(value, str) else (*map(self.text, value),)
                if masked != value:
                    changes[name] = masked
        return structs.replace(event, **changes) if changes else event

    def warnings(self) -> list[str]:
        found = ", ".join(f"{kind} ({count})" for kind, count in self.found.items())
        return [f"secrets were masked before storing: {found}"] if found else []

    def _json_string(self, literal: re.Match[str]) -> str:
        text = json.decode(literal[0], type=str)
        masked = self.text(text)
        return literal[0] if masked == text else json.encode(masked).decode()


def holds_secret(text: str) -> bool:
    return Masker().text(text) != text


def _secrets_in(text: str) -> list[Secret]:
    """Returns them in order. Those that overlap become one, of the kind that starts first."""
    plain = _without_escapes(text)
    # Unlike `lower` alone, this keeps every character in its place.
    lower = (plain if plain.isascii() else plain.encode("ascii", "replace").decode()).lower()
    found = [*shaped_secrets(plain, lower), *named_secrets(plain, lower)]
    if '"' in plain and '","-' in plain:
        found += _in_command_lists(plain, lower)
    secrets: list[Secret] = []
    for secret in found and sorted(found, key=lambda each: each.start):
        if secrets and secret.start < secrets[-1].end:
            secrets[-1].end = max(secrets[-1].end, secret.end)
        else:
            secrets.append(secret)
    return secrets


def _in_command_lists(text: str, lower: str) -> Iterator[Secret]:
    """Reads a command that a tool is given as a JSON list as if it stood on one line."""
    words = text.split('","')
    gaps = [end - 1 for end in accumulate(len(word) + 1 for word in words)]
    for secret in shaped_secrets(" ".join(words), lower.replace('","', " ")):
        if (before := bisect_left(gaps, secret.start)) == bisect_left(gaps, secret.end):
            yield Secret(secret.start + 2 * before, secret.end + 2 * before, secret.kind)


def _without_escapes(text: str) -> str:
    """Turns colour codes and escaped line ends and tabs into white space of the same length."""
    escaped = "\\" in text
    if "\x1b" in text or (escaped and ("1b[" in text or "1B[" in text or "033[" in text)):
        text = re.sub(_COLOUR_CODE, lambda code: " " * len(code[0]), text)
    if escaped:
        text = text.replace("\\n", "\n\n").replace("\\r", "\n\n").replace("\\t", "  ")
        text = text.replace("\\\n\n", "\n\n\n")  # escaped twice
    return text


def _replaced(text: str, secrets: list[Secret], keep_lines: bool) -> str:
    parts: list[str] = []
    end = 0
    for secret in secrets:
        parts += text[end : secret.start], secret.quote, f"[masked {secret.kind}]", secret.quote
        parts += ["\n" * text.count("\n", secret.start, secret.end)] if keep_lines else []
        end = secret.end
    return "".join([*parts, text[end:]])


def _is_json(text: str) -> bool:
    try:
        json.decode(text, type=Raw)
    except (DecodeError, UnicodeError, RecursionError):
        return False
    return True
