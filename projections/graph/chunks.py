"""A note is cut into chunks that an embedding model can take in whole."""

import re

CHUNK_CHARS_MAX = 1_200

# Best first: a blank line, the end of a sentence, the end of a line, any space.
_BREAKS = (r"\n[ \t\r]*\n", r"[.!?]\s|[。！？]", r"\n", r"\s")


def cuts(text: str) -> tuple[int, ...]:
    """The offset at which each chunk ends. The chunks add up to the text."""
    ends = [0]
    while len(text) - ends[-1] > CHUNK_CHARS_MAX:
        ends.append(ends[-1] + _last_break(text[ends[-1] : ends[-1] + CHUNK_CHARS_MAX]))
    return (*ends[1:], len(text))


def _last_break(window: str) -> int:
    for pattern in _BREAKS:
        ends = [match.end() for match in re.finditer(pattern, window)]
        if ends and ends[-1] > CHUNK_CHARS_MAX // 4:  # an early break would leave a scrap
            return ends[-1]
    return len(window)
