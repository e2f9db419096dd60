"""This module holds what verbs share: their options, running an operation, and reading stdin."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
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
from ..commands.runtime.workspace import Workspace
from ..ledger.errors import InvalidInput
from .terminal import ProgressDisplay, print_json, print_lines
from .text import render

R = TypeVar("R", bound=Result)
F = TypeVar("F", bound=Callable[..., Any])

INLINE_CHARS_DEFAULT = 2_000


class Invocation:
    """An invocation holds the global options of one run of the command."""

    def __init__(self) -> None:
        self.json = False
        self.dataset: str | None = None
        self.max_inline = INLINE_CHARS_DEFAULT


def invocation() -> Invocation:
    return click.get_current_context().ensure_object(Invocation)


def cli_workspace() -> Workspace:
    """Opens the workspace for a verb that is not an operation."""
    return open_workspace(channel="cli", default_dataset=invocation().dataset)


def run(
    operation: type[Operation[R]],
    arguments: Mapping[str, object],
    lines: Callable[[R], Iterable[str]] = render,
) -> R:
    """Runs an operation and prints its result. `lines` is for a verb with a text of its own."""
    result = result_of(operation, arguments)
    if invocation().json:
        print_json(result)
    else:
        undecided = result.queued and type(result) is DatasetResult
        print_lines(["queued"] if undecided else _clipped(lines(result), invocation().max_inline))
        print_lines(_notices(result), error=True)
    return result


def result_of(operation: type[Operation[R]], arguments: Mapping[str, object]) -> R:
    """Runs an operation on the dataset that `-d` names, and shows its progress."""
    given = dict(arguments)
    if (dataset := invocation().dataset) is not None:
        for name, value in (("dataset", dataset), ("datasets", [dataset])):
            if name in operation.__struct_fields__ and given.get(name) is None:
                given[name] = value
    with closing(ProgressDisplay()) as progress:
        return execute(open_workspace(channel="cli", progress=progress), operation, given)


def show(value: object, lines: Iterable[str]) -> None:
    """Prints the value under `--json`, and the lines otherwise."""
    if invocation().json:
        print_json(value)
    else:
        print_lines(lines)


def _clipped(lines: Iterable[str], chars_max: int) -> Iterator[str]:
    for line in lines:
        over = len(line) - chars_max
        yield f"{line[:chars_max]}… ({over:,} more with --json)" if chars_max and over > 0 else line


def _notices(result: Result) -> list[str]:
    notices = [f"warning: {warning}" for warning in result.warnings]
    if result.continuation:
        notices.append(f"{result.remaining:,} more: mnemolog continue {result.continuation}")
    return notices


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
    """A verb takes the global options after its name as well as before it."""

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
    """A group of verbs takes the global options too."""

    command_class = Verb

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params.extend(_global_options())

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in order of use, not of the alphabet

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, verbs in self.sections().items():
            with formatter.section(heading):
                # With no limit, click wraps a long line where it would have cut it.
                helps = (verb.get_short_help_str(sys.maxsize) for verb in verbs.values())
                formatter.write_dl([*zip(verbs, helps, strict=True)])

    def sections(self) -> dict[str, dict[str, click.Command]]:
        return {"Commands": {name: each for name, each in self.commands.items() if not each.hidden}}


def as_of_option(verb: F) -> F:
    return click.option("--as-of", metavar="T", help="As known then: a time, or @SEQ.")(verb)


def valid_at_option(verb: F) -> F:
    return click.option("--valid-at", metavar="T", help="As true at that time.")(verb)


def budget_option(verb: F) -> F:
    return click.option("--max-bytes", type=int, metavar="N", help="Cut the result.")(verb)


def limit_option(help: str) -> Callable[[F], F]:
    return click.option("-n", "--limit", type=int, metavar="N", help=help)


def text_or_stdin(given: object) -> object:
    return stdin_text() if given == "-" else given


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
