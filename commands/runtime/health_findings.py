"""A finding is something that a health check found, with the command that clears it."""

import shlex

from .results import Item


class Finding(Item, kw_only=True):
    code: str
    serious: bool
    """Whether it needs mending. If not, it is advice."""
    message: str
    fix: str | None
    """A line for the shell, unless no command can help."""


def problem(code: str, message: str, *fix: object) -> Finding:
    return Finding(code=code, serious=True, message=message, fix=_line(fix))


def advice(code: str, message: str, *fix: object) -> Finding:
    return Finding(code=code, serious=False, message=message, fix=_line(fix))


def _line(words: tuple[object, ...]) -> str | None:
    return shlex.join(map(str, words)) or None
