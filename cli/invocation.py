"""What every verb shares: the global options, and running an operation and showing its result."""

import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from itertools import pairwise
from typing import Any, TypeVar, cast

import click

from ..commands.bootstrap import open_workspace
from ..commands.execution.execute import execute
from ..commands.runtime.arguments import parse_json
from ..commands.runtime.decoding import decode
from ..commands.runtime.limits import REQUEST_BYTES_MAX
from ..commands.runtime.operation import Operation
from ..commands.runtime.results import DatasetResult, Result
from ..ledger.errors import InvalidInput
from .terminal import ProgressDisplay, print_json, print_lines

R = TypeVar("R", bound=Result)
F = TypeVar("F", bound=Callable[..., Any])

INLINE_CHARS_DEFAULT = 2_000


class Invocation:
    def __init__(self) -> None:
        self.json = False
        self.dataset: str | None = None
        self.max_inline = INLINE_CHARS_DEFAULT

    def run(
        self,
        operation: type[Operation[R]],
        arguments: Mapping[str, object],
        render: Callable[[R], Iterable[str]] | None = None,
    ) -> R:
        """With no `render`, the result is printed as JSON."""
        fields = operation.__struct_fields__
        given = dict(arguments)
        if self.dataset is not None:
            for name, value in (("dataset", self.dataset), ("datasets", [self.dataset])):
                if name in fields and given.get(name) is None:
                    given[name] = value
        with closing(ProgressDisplay()) as progress:
            result = execute(open_workspace(channel="cli", progress=progress), operation, given)
        if self.json or render is None:
            print_json(result)
        else:
            undecided = result.queued and type(result) is DatasetResult
            print_lines(["queued"] if undecided else map(self._clipped, render(result)))
            print_lines(_notices(result), error=True)
        return result

    def _clipped(self, line: str) -> str:
        if not 0 < self.max_inline < len(line):
            return line
        return f"{line[: self.max_inline]}… ({len(line) - self.max_inline:,} more with --json)"


def _notices(result: Result) -> list[str]:
    notices = [f"warning: {warning}" for warning in result.warnings]
    if result.continuation:
        notices.append(f"{result.remaining:,} more: mnemolog continue {result.continuation}")
    return notices


def run(
    operation: type[Operation[R]],
    arguments: Mapping[str, object],
    render: Callable[[R], Iterable[str]] | None = None,
) -> R:
    return click.get_current_context().ensure_object(Invocation).run(operation, arguments, render)


def _keep(context: click.Context, option: click.Parameter, value: object) -> None:
    if value is not None and value is not False:
        setattr(context.ensure_object(Invocation), str(option.name), value)


def _global_options() -> list[click.Option]:
    kept: dict[str, Any] = {"expose_value": False, "callback": _keep, "is_eager": True}
    return [
        click.Option(["-d", "--dataset"], metavar="NAME", help="Default: this project's.", **kept),
        click.Option(["--json"], is_flag=True, help="Print the tool's result as JSON.", **kept),
        click.Option(["--max-inline"], type=click.IntRange(0), hidden=True, **kept),
    ]


class Verb(click.Command):
    """The global options work after a verb as well as before it."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params.extend(_global_options())

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A fact pasted from a list starts with `- `, which click would take for an option."""
        options = (each for each in self.params if isinstance(each, click.Option))
        valued = {name for option in options if not option.is_flag for name in option.opts}
        spared = [
            f" {arg}" if arg.startswith("- ") and before not in valued and "--" not in args else arg
            for before, arg in pairwise(["", *args])
        ]
        return super().parse_args(ctx, spared)


class Verbs(click.Group):
    command_class = Verb

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params.extend(_global_options())

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in order of use, not of the alphabet


def as_of_option(verb: F) -> F:
    return click.option("--as-of", metavar="T", help="As known then: a time, or @SEQ.")(verb)


def valid_at_option(verb: F) -> F:
    return click.option("--valid-at", metavar="T", help="As true at that time.")(verb)


def budget_option(verb: F) -> F:
    return click.option("--max-bytes", type=int, metavar="N", help="Cut the result.")(verb)


def stdin_text() -> str:
    content = sys.stdin.buffer.read(REQUEST_BYTES_MAX + 1)
    if len(content) > REQUEST_BYTES_MAX:
        raise InvalidInput(f"stdin has over {REQUEST_BYTES_MAX >> 20} MiB; split it")
    text, _ = decode(content, "stdin")
    return text


def json_object(text: str, what: str) -> dict[str, object]:
    value = parse_json(text, what)
    if not isinstance(value, dict):
        raise InvalidInput(f'{what} is not a JSON object; send the arguments as {{"name": value}}')
    return cast("dict[str, object]", value)
