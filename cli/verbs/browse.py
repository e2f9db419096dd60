"""The verbs `list` and `show` give memories without a search."""

from collections.abc import Iterator

import click

from ...commands.recall.show import ShowMemory, Shown
from ...commands.review.memories import KINDS, ListMemories, Memories
from ...commands.runtime.results import excerpt
from ..invocation import Verb, invocation, limit_option, run
from ..text import count, indented, noted, one_line, render
from .corrections import summary_lines
from .rows import entity_line, entry_line, fact_line, lesson_line

LINE_CHARS_MAX = 160


@click.command("list", cls=Verb)
@click.argument("words", nargs=-1)
@click.option("-k", "--kind", type=click.Choice(KINDS), help="Only this kind.")
@click.option("--by", type=click.Choice(["person", "agent"]), help="Only what they stored.")
@limit_option("Default: 50.")
@click.option("--offset", type=int, metavar="N", help="Skip so many.")
def list_(words: tuple[str, ...], kind: str | None, **options: object) -> None:
    """List what is remembered, the latest first.

    With WORDS, it lists only the memories that have them all. A kind alone, such as `rules`,
    lists that kind.
    """
    if len(words) == 1 and not kind and words[0].removesuffix("s") in KINDS:
        words, kind = (), words[0].removesuffix("s")
    run(ListMemories, {"query": " ".join(words), "kind": kind, **options})


@render.register
def listed_lines(result: Memories) -> Iterator[str]:
    width = max((len(row.kind) for row in result.memories), default=0)
    for row in result.memories:
        title = "" if (row.kind, row.title) == ("rule", "rules") else row.title
        text = excerpt(": ".join(filter(None, (title, row.text))), LINE_CHARS_MAX)
        yield f"{row.kind:{width}}  {noted(text, *row.cues, *row.flags)}  [{row.id}]"
    if not result.memories:
        yield f"There is nothing to list in {result.dataset}."
    if result.next_offset is not None:
        yield f"There are more; --offset {result.next_offset} lists the next."


@click.command(cls=Verb)
@click.argument("id", nargs=-1, required=True)
def show(id: tuple[str, ...]) -> None:
    """Show one memory, commit or message, whole.

    ID is an id or the start of one, a note's key, an entity's name, a commit as @42, or a
    transcript:// pointer.
    """
    given, invocation().max_inline = " ".join(id), 0
    if given.startswith("transcript://"):
        from ...commands.transcripts.reads import GetContext
        from .transcripts import conversation_lines

        run(GetContext, {"path": given}, conversation_lines)
    else:
        run(ShowMemory, {"id": given})


@render.register
def shown_lines(result: Shown) -> Iterator[str]:
    if entity := result.entity:
        yield f"{entity_line(entity)}  [{entity.id}]"
        for each in entity.observations:
            seen = noted(one_line(each.text), each.evidence, *each.cues, *each.flags)
            yield f"  - {seen}  [{each.id}]"
    if note := result.note:
        about = (note.summary, "stale" if note.stale else None, note.source, note.evidence)
        yield f"{noted('Note', note.key, *about, *note.cues, *note.flags)}  [{note.note_id}]"
        yield from (f"  {line}".rstrip() for line in note.text.splitlines())
    if result.commit:
        yield from summary_lines(result.commit, result.dataset)
    if result.rule:
        yield entry_line(result.rule)
    if result.lesson:
        yield f"{lesson_line(result.lesson)}  [{result.lesson.id}]"
    for fact in result.facts:
        yield "  " * bool(entity or note) + fact_line(fact)
        earlier = [each for each in fact.all_evidence if each != fact.evidence]
        yield from indented("Earlier evidence", [] if entity or note else earlier)
    if result.more_facts:
        yield f"  and {count(result.more_facts, 'more fact')}; `graph` has them all"
