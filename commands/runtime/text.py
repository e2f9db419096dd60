"""An excerpt shortens a stored text to fit a line of a result."""

_EXCERPT_CHARS_MAX = 120


def excerpt(text: str, chars_max: int = _EXCERPT_CHARS_MAX) -> str:
    line = " ".join(text[: chars_max * 4].split())
    return line if len(line) <= chars_max else line[: chars_max - 1] + "…"
