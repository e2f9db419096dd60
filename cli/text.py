"""This module turns a result into lines of text, with phrases that every topic uses."""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import singledispatch

import msgspec

from ..commands.runtime.results import Result
from ..ledger.clock import local_datetime, micros_of


@singledispatch
def render(result: Result) -> Iterable[str]:
    """Gives a result's lines, by the function that `@render.register` marks for its type.

    That function stands beside the verb. A result that has none is shown as JSON.
    """
    return [msgspec.json.encode(result).decode()]


def count(number: int, singular: str, plural: str | None = None) -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def one_line(text: str) -> str:
    return " ".join(text.split())


def when(iso: str) -> str:
    """Spells a time to the second, with a space for the T, and with its zone."""
    minutes = re.sub(r"(?<=T\d\d)(?!:)", ":00", iso)  # a bare hour does not read as a time
    return re.sub(r"\.\d+", "", minutes).replace("T", " ").replace("Z", " UTC")


def day(iso: str) -> str:
    """Gives the user's own day on which a time falls, so that it can be typed back in."""
    if "T" not in iso:
        return iso
    return local_datetime(micros_of(datetime.fromisoformat(iso))).date().isoformat()


def noted(line: str, *notes: str | None) -> str:
    given = "; ".join(note for note in notes if note)
    return f"{line}  ({given})" if given else line


def indented(title: str, lines: Iterable[str]) -> list[str]:
    """Puts lines under a title. With no lines, there is no title either."""
    block = [f"  {line}" for line in lines]
    return [title, *block] if block else []
