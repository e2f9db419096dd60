"""The entry point: puts the verbs together, and turns a refusal into one line and an exit code."""

import sys
from typing import NoReturn

import click

from ..ledger.errors import MnemologError
from .invocation import Invocation, Verbs
from .terminal import print_json, print_lines
from .verbs import care, memory, ontology, sessions, tools, travel

EXIT_REFUSED = 1
EXIT_USAGE = 2
EXIT_INTERRUPTED = 130


class UsageMistake(MnemologError):
    code = "usage"


@click.group(
    cls=Verbs,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    commands=[
        *memory.VERBS,
        *travel.VERBS,
        *ontology.VERBS,
        *sessions.VERBS,
        *care.VERBS,
        *tools.VERBS,
    ],
)
@click.version_option(package_name="mnemolog", message="%(package)s %(version)s")
def mnemolog() -> None:
    """Long-term memory for coding agents and the people who run them.

    \b
      mnemolog remember 'billing:System --owned_by--> Ines:Person' --valid-from 2025-01
      mnemolog recall 'who owns billing'
      mnemolog history billing
    """


def run(arguments: list[str]) -> int:
    invocation = Invocation()
    try:
        return mnemolog.main(arguments, "mnemolog", standalone_mode=False, obj=invocation) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return EXIT_USAGE
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "mnemolog"
        cause = " ".join(error.format_message().split())
        _report(UsageMistake(f"{cause} See `{command} --help`."), invocation)
        return EXIT_USAGE
    except MnemologError as error:
        _report(error, invocation)
        return EXIT_REFUSED
    except click.Abort:
        return EXIT_INTERRUPTED


def _report(error: MnemologError, invocation: Invocation) -> None:
    if invocation.json:
        print_json(error.as_json(), error=True)
    else:
        print_lines([f"error: {error}"], error=True)


def main() -> NoReturn:
    sys.exit(run(sys.argv[1:]))
