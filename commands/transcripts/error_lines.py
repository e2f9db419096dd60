"""This module finds the lines of an output that say which error it is, and compares errors."""

import re
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from ...projections.fulltext.tokens import uncoloured

OUTPUT_CHARS_MAX = 64_000
LINE_CHARS_MAX = 500
ALARMS_COMPARED_MAX = 3

ALARM = r"(?i)error|fail|exception|fatal|denied|refused|cannot|can't|not found|no such|warn|panic"
FAILURE = (
    r"(?m)^(?:\S*(?:Error|Exception)\b|(?i:error|fatal|panic)[:\[ ]|FAIL(?:ED)?\b|--- FAIL|E {3}"
    r"|npm (?:ERR!|error)|\S+ (?:- )?(?:fatal )?error\b[: ]|.*: command not found$"
    r"|.*\b[1-9]\d* (?:failed|failing)\b)"
)
"""An output with such a line has failed, even where a pipe hides its exit code."""

_HEAD = (
    r"\b[A-Z]\w*(?:Error|Exception)(?=:| \[|$)"
    r"|\b(?i:error|fatal|panic)(?:\[\w+\]| [A-Z]+\d+)?(?=:)"
)
_WRAPPING = (
    r"(?i)^\W*(?:error: )?(?:(?:process |command )?(?:exited|failed) with )?(?:exit )?code:? -?\d+"
    r"|^(?:chunk id|wall time|original token count|output):|^\W*error: command failed"
    r"|^(?:command output:|command completed in|shell state \(|script completed|```)"
    r"|^=+ .* =+$|^Traceback \(|^\s*(?:raise|except|throw|at) "
)
"""Hosts and runners say this of every error, and a trace quotes code that names others."""
_VARYING = (
    r"(?<![\w@./\\~:-])[\w.~:+-]*+[/\\][^\s'\"`,()]*+"  # a path, but not @scope/package
    r"|(?<![\w.-])[\w.-]+\.\w{1,4}(?=[:(]\d)"  # a file before its line
    r"|(?<![\w.-])[\w.-]+\.(?:py|[cm]?[jt]sx?|json|ya?ml|toml|txt|csv|rs|go|rb|java|sh|h|cpp)\b"
    r"|\b(?![A-Z]+\d+\b)(?=[a-fA-F-]{0,40}\d)[\da-fA-F-]{7,}\b"  # a hash or a UUID
    r"|\blocalhost\b|(?<![^\W\d])(?<!\d)\d\w*"  # an address or a number, with any unit
)
_WORD = r"[^\W\d](?:[\w.-]*\w)?"
_EMPTY_WORDS = frozenset(
    """assert assertion expected received actual got but to be equal is not true false none null
    where left right failed fail failure error e""".split()  # noqa: SIM905
)
_TEST = r"\b(?:test_\w+|[Tt]est[A-Z]\w+)\b(?!\.\w)"

Words = tuple[str, ...]


class Signature(Struct, frozen=True):
    """A signature is what stays the same when an error comes again."""

    lines: list[Words]
    whole: bool
    """Its line names the type of the error, so a longer message is another error."""
    tests: frozenset[str] = frozenset()
    """A bare assertion is the same error only in one of these tests."""

    @property
    def text(self) -> str:
        return " ".join(word for line in self.lines for word in line)

    def line_in(self, output: str) -> str | None:
        """Return the line at which the output has this error, if it does."""
        if not self.lines or (self.tests and self.tests.isdisjoint(re.findall(_TEST, output))):
            return None
        lines = _lines(output)
        found = [next((each for each in lines if self._has(each, w)), None) for w in self.lines]
        return found[0] if all(found) else None

    def _has(self, line: str, wanted: Words) -> bool:
        if max(wanted, key=len) not in line.casefold():
            return False
        text, part = f" {' '.join(_words(line))} ", f" {' '.join(wanted)} "
        # Java and Python may print a type with its module.
        return text.endswith((part, f".{part[1:]}")) if self.whole else part in text


def signature_of(output: str) -> Signature:
    lines = _lines(output)
    if (at := _headline(lines, output)) is None:
        alarms = islice(_alarms(lines), ALARMS_COMPARED_MAX)
        chosen = [*alarms] or [*filter(None, map(_words, lines))][-ALARMS_COMPARED_MAX:]
        lone = len(chosen) == 1 and len(chosen[0]) == 1
        return Signature(chosen, whole=lone)
    head = re.search(_HEAD, lines[at])
    words = _words(lines[at][head.start() if head else 0 :])
    if not _EMPTY_WORDS.issuperset(words[1:]):
        return Signature([words], whole=True)
    if tests := frozenset(re.findall(_TEST, output)):
        return Signature([words], whole=True, tests=tests)
    beside = filter(None, map(_words, lines[max(at - 2, 0) : at] + lines[at + 1 : at + 3]))
    return Signature([words, *beside], whole=True)


def gist(output: str) -> str:
    """Return the one line that best says what went wrong."""
    lines = _lines(output)
    if (at := _headline(lines, output)) is not None:
        return lines[at]
    return next((line for line in lines if re.search(ALARM, line)), lines[-1] if lines else "")


def within_bounds(output: str, chars_max: int = OUTPUT_CHARS_MAX) -> str:
    """Return the output with no colours. A long one loses its middle."""
    half = (chars_max - 1) // 2
    return uncoloured(output if len(output) <= chars_max else f"{output[:half]}\n{output[-half:]}")


def _lines(output: str) -> list[str]:
    lines = (line.strip()[:LINE_CHARS_MAX] for line in within_bounds(output).splitlines())
    return [line for line in lines if line and not re.search(_WRAPPING, line)]


def _headline(lines: list[str], output: str) -> int | None:
    """Python ends with the error that stopped it. Other tools begin with the cause of the rest."""
    heads = [n for n, line in enumerate(lines) if re.search(_HEAD, line)]
    return heads[-1 if "Traceback (most recent" in output else 0] if heads else None


def _alarms(lines: list[str]) -> Iterator[Words]:
    """A line such as `FAIL` says nothing without the next."""
    for n, line in enumerate(lines):
        if re.search(ALARM, line) and "warn" not in line.casefold() and (words := _words(line)):
            yield words
            if _EMPTY_WORDS.issuperset(words):
                yield from filter(None, map(_words, lines[n + 1 : n + 2]))


def _words(line: str) -> Words:
    return tuple(re.findall(_WORD, re.sub(_VARYING, " ", line).casefold()))
