"""The `recall` verb searches the memory."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar, get_args

import click

from ...commands.graph.rows import ChunkRow, EntityRow, TurnRow
from ...commands.learning.rows import LearnedRow
from ...commands.recall.modes import Mode
from ...commands.recall.nearest import NearRow
from ...commands.recall.recall import Recall
from ...commands.recall.render import Recalled
from ...commands.recall.short_rows import ShortRow
from ...commands.runtime.results import Scored
from ...commands.runtime.workspace import USER_DATASET
from ...commands.upkeep.summaries import BucketRow
from ..invocation import Verb, as_of_option, budget_option, limit_option, run, valid_at_option
from ..text import count, day, noted, one_line, render
from .rows import entity_line, entry_line, fact_line, lesson_line

S = TypeVar("S", bound=Scored)


@click.command(cls=Verb)
@click.argument("query", nargs=-1, required=True)
@click.option(
    "-m",
    "--mode",
    type=click.Choice(get_args(Mode)),
    metavar="MODE",
    help=f"One of {', '.join(get_args(Mode))}. Default: by the wording.",
)
@limit_option("Whole rows of each kind. Default: up to 10, in a short reply.")
@click.option("--hops", type=int, metavar="N", help="How far to follow the graph. Default: 1.")
@click.option("--superseded", "include_superseded", is_flag=True, help="Also what does not hold.")
@click.option("--no-user", is_flag=True, help="Leave out the `user` dataset.")
@as_of_option
@valid_at_option
@click.option("--explain", is_flag=True, help="Show each score by leg.")
@click.option("--host", metavar="HOSTS", help="Of all, local, remotes and routes. Default: local.")
@budget_option
def recall(query: tuple[str, ...], no_user: bool, **options: object) -> None:
    """Search this project's memory and your own.

    Put the whole query in double quotes to find an exact phrase.
    """
    if run(Recall, {"query": " ".join(query), "include_user": not no_user, **options}).pending:
        from .transcripts import embed_in_background

        embed_in_background()


@click.command(cls=Verb)
@click.argument("place", metavar="PATH[:LINE]")
@limit_option("Rows of each kind. Default: 10.")
@budget_option
def why(place: str, **options: object) -> None:
    """Tell a file's story: its memories, commits and conversations."""
    run(Recall, {"why": place, **options}, _story_lines)


def _story_lines(result: Recalled) -> Iterator[str]:
    if result.former_paths:
        yield f"{result.query} was {', and before that '.join(result.former_paths)}."
    yield from recalled_lines(result, f"Nothing is known about {result.query}.")


@render.register
def recalled_lines(result: Recalled, if_empty: str | None = None) -> Iterator[str]:
    def origin(dataset: str, host: str | None = None) -> str:
        if host:
            return f"{host} {dataset}: " if dataset == USER_DATASET else f"{host}: "
        return "" if dataset == result.datasets[0] else f"{dataset}: "

    def section(title: str, rows: Sequence[S] | None, line: Callable[[S], str]) -> Iterator[str]:
        if rows:
            yield title
        for row in rows or ():
            yield f"  {origin(row.dataset, row.host)}{line(row)}"
            for each in row.observations if isinstance(row, EntityRow) else ():
                seen = noted(one_line(each.text), each.evidence, *each.cues, *each.flags)
                yield f"    - {seen}  [{each.id}]"
            if isinstance(row, EntityRow) and row.more_observations:
                yield f"    and {count(row.more_observations, 'more observation')}"
            if row.explain:
                legs = " + ".join(f"{leg} {share:.2f}" for leg, share in row.explain.items())
                yield f"    {row.score:.2f} = {legs}"

    summarized = [row for row in result.global_context or () if row.summary]
    lines = [
        *section("Rules", result.rules, entry_line),
        *section("Lessons", result.lessons, lesson_line),
        *(["Overview"] if summarized else []),
        *(f"  {origin(row.dataset)}{_bucket_line(row)}" for row in summarized),
        *section("Summaries", result.summaries, lambda row: one_line(row.summary)),
        *section("Facts", result.facts, fact_line),
        *section("Entities", result.entities, entity_line),
        *section("Notes", result.chunks, _chunk_line),
        *section("Turns", result.session_turns, _turn_line),
        *(["Also"] if result.also else []),
        *(f"  {origin(row.dataset or result.datasets[0])}{_near_line(row)}" for row in result.also),
        *(["From the repository"] if result.learned else []),
        *(f"  {_learned_line(row)}" for row in result.learned),
        *(["Conversations"] if result.conversations else []),
        *(f"  {r.role}: {noted(r.text, r.date)}  [{r.pointer}]" for r in result.conversations),
    ]
    if not lines and result.mode == "summaries":
        lines = ["No summary matches; `context` lists the buckets, and `graph` all facts."]
    unasked = [
        row.host for row in result.coverage or () if row.problem and row.status != "duplicate"
    ]
    if not lines and unasked:
        lines = [f"Nothing was found, but {', '.join(unasked)} could not be searched."]
    yield from lines or [if_empty or f"Nothing in {' or '.join(result.datasets)} matches."]
    yield from section("Nearest, but weak matches", result.nearest, _near_line)
    if result.more:
        titles = {"chunks": "notes", "session_turns": "turns", "global_context": "overview"}
        titles["learned"] = "from the repository"
        yield f"A higher --limit gives more {', '.join(titles.get(n, n) for n in result.more)}."
    if result.pending:
        yield f"{count(result.pending, 'text')} not yet embedded; `mnemolog index` catches up."


def _chunk_line(row: ChunkRow) -> str:
    stale = "stale" if row.stale else None
    line = noted(one_line(row.text), stale, row.source, row.evidence, *row.cues, *row.flags)
    return f"{line}  [{row.key or row.note_id}]"


def _learned_line(row: LearnedRow) -> str:
    files = ", ".join(row.files) + f" and {row.more_files:,} more" * bool(row.more_files)
    text = one_line(": ".join(filter(None, (row.title.rstrip("."), row.text))))
    return f"{noted(text, row.author, row.day, files)}  [{row.source}]"


def _near_line(row: NearRow | ShortRow) -> str:
    return f"{noted(one_line(row.text), *row.flags)}  [{row.id}]"


def _turn_line(row: TurnRow) -> str:
    return noted(
        f"{row.speaker or row.role}: {one_line(row.text)}", row.session_id, day(row.occurred_at)
    )


def _bucket_line(row: BucketRow) -> str:
    return noted(f"{row.label}: {one_line(row.summary or '')}", "stale" if row.stale else None)
