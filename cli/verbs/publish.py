"""The `publish` verb puts memories into the repository, and checks those that are there."""

from collections.abc import Iterator

import click

from ...commands.publishing.check import Checked, CheckPublished
from ...commands.publishing.confirm import ConfirmPublished
from ...commands.publishing.publish import (
    FilesWritten,
    ListPublishable,
    Publish,
    Publishable,
    PublishableRow,
)
from ..invocation import Verb, invocation, run
from ..text import count, render

_PENDING = {"changed": "changed", "forgotten": "forgotten", "replaces": "ends a published fact"}


@click.command(cls=Verb)
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--entity", metavar="NAME", help="All that is known about it.")
@click.option("--pending", is_flag=True, help="The changes to published memories.")
@click.option("--all", is_flag=True, help="All that the list shows.")
@click.option("--check", is_flag=True, help="Check the files; exit 1 on a problem.")
@click.option("--confirm", is_flag=True, help="These ids or files hold for the code as it is.")
def publish(ids: tuple[str, ...], check: bool, confirm: bool, **chosen: object) -> None:
    """Write memories to .mnemolog/, to commit and review.

    With no argument, it lists what could be published. It never commits.
    """
    if invocation().dataset:
        raise click.UsageError("publish is for the project in this folder; leave out -d.")
    if (check and (ids or confirm)) or ((check or confirm) and any(chosen.values())):
        raise click.UsageError("--check goes alone, and --confirm takes only ids or files.")
    if confirm and not ids:
        raise click.UsageError("--confirm needs an id or a file; --check names them.")
    if check:
        if not run(CheckPublished, {}).ok:
            click.get_current_context().exit(1)
    elif confirm:
        run(ConfirmPublished, {"memories": ids})
    elif ids or any(chosen.values()):
        run(Publish, {"ids": ids, **chosen})
    else:
        run(ListPublishable, {})


def _line(row: PublishableRow) -> str:
    return f"  {row.kind}: {row.text}  [{row.id}]"


@render.register
def publishable_lines(result: Publishable) -> Iterator[str]:
    if result.pending:
        yield "Pending, for `mnemolog publish --pending`:"
        yield from (f"{_line(row)} ({_PENDING[row.status]})" for row in result.pending)
    if result.private:
        yield "Private, for `mnemolog publish ID`:"
        yield from map(_line, result.private)
    if not (result.pending or result.private):
        yield "There is nothing to publish."
    if result.published:
        yield f"Published and unchanged: {result.published:,}."


@render.register
def written_lines(result: FilesWritten) -> Iterator[str]:
    yield from (f"{each.change:7} {each.path}" for each in result.files)
    yield "Nothing is committed yet: `git add .mnemolog`." if result.files else "No file changed."


@render.register
def checked_lines(result: Checked) -> Iterator[str]:
    yield from map(str, result.problems)
    found = count(len(result.problems), "problem") if result.problems else "no problem"
    yield f"Checked {count(result.files, 'file')}: {found}."
