"""This module puts the verbs together, and turns a refusal into one line and an exit code."""

import gc
import os
import sys
from contextlib import suppress
from typing import NoReturn

import click

from ..ledger.errors import MnemologError
from .invocation import Invocation, Verbs
from .terminal import inert, print_json, print_lines
from .text import one_line
from .verbs.catalog import GROUPS, MEANT_BY, SYNONYMS, TOPIC_OF, all_verbs, verb_named

EXIT_REFUSED = 1
EXIT_USAGE = 2
EXIT_INTERRUPTED = 130


class UsageMistake(MnemologError):
    code = "usage"


class _LazyVerbs(Verbs):
    """This group imports a verb only when it is asked for: all of them would cost 30 ms a run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(TOPIC_OF)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if (name := SYNONYMS.get(cmd_name, cmd_name)) in TOPIC_OF:
            return verb_named(name)
        if cmd_name in MEANT_BY and not ctx.resilient_parsing:
            ctx.fail(
                f"There is no verb {cmd_name!r}. Did you mean `mnemolog {MEANT_BY[cmd_name]}`?"
            )
        self.commands = all_verbs()  # so that click can suggest the nearest
        return None

    def sections(self) -> dict[str, dict[str, click.Command]]:
        width = max(map(len, TOPIC_OF))
        return {
            heading: {v.ljust(width): verb_named(v) for v in " ".join(topics.values()).split()}
            for heading, topics in GROUPS.items()
        }


@click.group(
    cls=_LazyVerbs,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="mnemolog", message="%(package)s %(version)s")
@click.pass_context
def mnemolog(context: click.Context) -> None:
    """Long-term memory for coding agents and the people who run them.

    \b
      mnemolog setup
      mnemolog recall 'why did we drop Celery'
      mnemolog remember 'Never edit a shipped migration.' --on-file 'migrations/*'

    With no verb, it says how this project's memory stands.
    """
    if context.invoked_subcommand is None:
        from .overview import show_overview

        show_overview()


def run(arguments: list[str]) -> int:
    invocation = Invocation()
    arguments = [*arguments[1:], "--help"] if arguments[:1] == ["help"] else arguments
    try:
        return mnemolog.main(arguments, "mnemolog", standalone_mode=False, obj=invocation) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return EXIT_USAGE
    except click.UsageError as error:
        invocation.json |= "--json" in arguments  # parsing may have stopped short of it
        _report(_mistake(error), invocation)
        return EXIT_USAGE
    except MnemologError as error:
        _report(error, invocation)
        return EXIT_REFUSED
    except click.Abort:
        return EXIT_INTERRUPTED


def _mistake(error: click.UsageError) -> UsageMistake:
    if isinstance(error, click.NoSuchOption) and error.option_name.endswith(("--", "-->")):
        from .syntax import SHAPE

        # Unquoted, the arrow's head is the shell's redirection and the rest looks like an option.
        return UsageMistake(f"The shell has split a fact. Put it in quotes: {SHAPE}.")
    command = error.ctx.command_path if error.ctx else "mnemolog"
    cause = inert(one_line(error.format_message()))
    cause += "" if cause.endswith((".", "?", "?)")) else "."
    if isinstance(error, click.NoSuchOption) and error.ctx and _takes_text(error.ctx.command):
        cause += " Put -- before text that starts with a dash."
    return UsageMistake(f"{cause} See `{command} --help`.")


def _takes_text(verb: click.Command) -> bool:
    return any(isinstance(each, click.Argument) for each in verb.params)


def _report(error: MnemologError, invocation: Invocation) -> None:
    if invocation.json:
        print_json(error.as_json(), error=True)
    else:
        print_lines([f"error: {error}"], error=True)


def _readable(argument: str) -> str:
    """Bytes that the locale cannot read are most likely UTF-8, as under cron's `LC_ALL=C`."""
    if any("\udc80" <= character <= "\udcff" for character in argument):
        return os.fsencode(argument).decode(errors="surrogateescape")
    return argument


def main() -> NoReturn:
    gc.freeze()  # what the imports made lives to the end, so the collector need not visit it
    code = run([_readable(argument) for argument in sys.argv[1:]])
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    # All is on disk. Taking numpy and the model apart would cost a one-shot recall a tenth of its
    # time, and a server's host would have to wait for a download or an embedding.
    os._exit(code)
