"""The `fix` verb shows what mended an error before."""

import sys
from collections.abc import Iterator

import click

from ...commands.recall.recall import Recall
from ...commands.recall.render import Recalled
from ...commands.transcripts.error_lines import within_bounds
from ...ledger.errors import InvalidInput
from ..invocation import Verb, as_of_option, run, stdin_text
from ..text import count, noted, one_line


@click.command(cls=Verb, context_settings={"ignore_unknown_options": True})
@click.argument("error", nargs=-1)
@as_of_option
def fix(error: tuple[str, ...], **options: object) -> None:
    """Show what mended an error before.

    Give the error's text, or pipe a command's output in.
    """
    piped = error == ("-",) or not (error or sys.stdin.isatty())
    if not (text := stdin_text() if piped else " ".join(error)).strip():
        raise InvalidInput("there is no error to look for; give its text, or pipe it in")
    run(Recall, {"fix": within_bounds(text), **options}, fix_lines)


def fix_lines(result: Recalled) -> Iterator[str]:
    for row in result.fixes or ():
        yield f"{noted(f'`{row.command}` failed', row.date)}  [{row.pointer}]"
        yield f"  {row.error}"
        yield from (f"  {step.action} {step.text}  [{step.pointer}]" for step in row.steps)
        if row.more_steps:
            yield f"  and {count(row.more_steps, 'more step')}"
        unchanged = "" if row.steps else ", with nothing run or edited in between"
        yield f"  then it passed{unchanged}  [{row.passed}]"
    if result.no_fix:
        yield result.no_fix
    if result.cued:
        yield "Remembered for this error"
    yield from (f"  {noted(one_line(row.text), *row.flags)}  [{row.id}]" for row in result.cued)
