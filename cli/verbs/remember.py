"""The `remember` verb stores facts, entities and notes."""

from collections.abc import Iterator

import click

from ...commands.graph.remember import Remember, Remembered
from ...commands.graph.typed_names import parse_endpoints
from ..invocation import Verb, json_object, run, stdin_text, text_or_stdin
from ..syntax import is_sentence, parse_facts
from ..text import count, one_line, render
from .rows import supersession_lines

RULES_SESSION = "standing-rules"
"""Every rule belongs to a session, and this one holds those that were given none."""

_FACT_OPTIONS = (
    *("description", "replace_description", "valid_from", "valid_to"),
    *("advice", "pitfall", "confidence", "strength"),
)


@click.command(cls=Verb)
@click.argument("facts", nargs=-1, metavar="[SENTENCE | FACT...]")
@click.option("--rule", metavar="TEXT", help="A standing rule, which each conversation gets.")
@click.option("--desc", "description", help="What each fact means, in a sentence.")
@click.option(
    "--replace-desc",
    "replace_description",
    is_flag=True,
    default=None,
    help="Drop a known fact's earlier descriptions.",
)
@click.option("-e", "--evidence", help="Where it can be checked: repo://path#L1-L9, a URL.")
@click.option("--valid-from", metavar="T", help="When it became true.")
@click.option("--valid-to", metavar="T", help="The last year, month or day on which it is true.")
@click.option("--on-file", multiple=True, metavar="GLOB", help="Hint it at such a file.")
@click.option("--on-command", multiple=True, metavar="TEXT", help="Hint it at such a command.")
@click.option("--on-error", multiple=True, metavar="TEXT", help="Hint it at such an error.")
@click.option("--when", multiple=True, metavar="TEXT", help="When it applies, in a sentence.")
@click.option("--replace-cues", is_flag=True, default=None, help="Drop its earlier cues.")
@click.option("--do", "advice", help="Between two Procedures: how to take it.")
@click.option("--avoid", "pitfall", help="Between two Procedures: what has gone wrong there.")
@click.option(
    "--confidence", type=float, metavar="0..1", help="How sure; it fades unless restated."
)
@click.option("--strength", type=float, metavar="0..1", help="How strong the tie is.")
@click.option("--text", "source_text", help="A note, or the text behind the facts; - reads stdin.")
@click.option("--summary", help="The text in one line.")
@click.option("--source", help="Where the text came from.")
@click.option("--key", "note_key", help="A name for the note; use it again to revise the note.")
@click.option("--id", metavar="ID", help="A known memory, to give it evidence or cues.")
@click.option("--entity", "lone", multiple=True, metavar="NAME:Type", help="An entity alone.")
@click.option("--observe", multiple=True, metavar="TEXT", help="An observation on each --entity.")
@click.option("--retype", is_flag=True, default=None, help="Let known entities change type.")
@click.option("--session", "session_id", metavar="ID", help="The session that learned this.")
@click.option("--stdin", is_flag=True, help="Read the tool's arguments from stdin, as JSON.")
def remember(
    facts: tuple[str, ...],
    lone: tuple[str, ...],
    observe: tuple[str, ...],
    stdin: bool,
    rule: str | None,
    **options: object,
) -> None:
    """Store a note, a fact or a rule.

    Any sentence is a note.

    Write a fact as 'source:Type --relation--> target:Type'. A known entity needs no type.
    Either end may be a list, as in 'A:Type, B:Type'; put a name with a comma in double quotes.
    Each option applies to every fact in the call. Evidence and cues also apply to a note alone,
    and to observations.
    """
    if rule is not None:
        _store_rule(rule, any((facts, lone, observe, stdin)), options)
        return
    if facts and is_sentence(sentence := " ".join(facts)):
        if options["source_text"] is not None or sum(" " in each for each in facts) > 1:
            raise click.UsageError("Give one note at a time, in one pair of quotes.")
        facts, options["source_text"] = (), sentence.strip()
    details = {name: options.pop(name) for name in _FACT_OPTIONS}
    if stdin and (facts or lone):
        raise click.UsageError("Give facts as arguments or with --stdin, not both.")
    if observe and not lone:
        raise click.UsageError("An observation belongs to an entity; name it with --entity.")
    description = details.pop("description") if lone and not facts else None
    entities: list[object] = [
        {"name": end.name, "type": end.type, "description": description, "observations": observe}
        for given in lone
        for end in parse_endpoints(given)
    ]
    arguments = _facts(facts, entities, details)
    if not facts and (stray := [name for name, value in details.items() if value is not None]):
        raise click.UsageError(f"The {stray[0]} belongs to a fact, and none was given.")
    options["source_text"] = text_or_stdin(options["source_text"])
    arguments |= json_object(stdin_text(), "stdin") if stdin else {}
    arguments |= {name: value for name, value in options.items() if value not in (None, ())}
    run(Remember, arguments)


def _store_rule(rule: str, has_more: bool, options: dict[str, object]) -> None:
    from ...commands.sessions.context import ContextStored, SessionSetContext

    session, confidence = options.pop("session_id"), options.pop("confidence")
    if has_more or any(value not in (None, ()) for value in options.values()):
        raise click.UsageError(
            "A rule holds everywhere, and takes only --confidence. For evidence or a cue, store it "
            "as a note: leave out --rule."
        )

    def lines(result: ContextStored) -> list[str]:
        return [f"{'rule':10}  [{result.entry_id}]", f"{result.dataset} is at @{result.seq}"]

    entry = {"section": "rules", "content": text_or_stdin(rule), "confidence": confidence}
    run(SessionSetContext, {"session_id": session or RULES_SESSION, **entry}, lines)


@render.register
def remembered_lines(result: Remembered) -> Iterator[str]:
    for entity in result.entities:
        if not entity.merged or not result.relations:
            yield f"{'known' if entity.merged else 'new entity':10}  {entity.name}:{entity.type}"
    for fact in result.relations:
        yield f"{'new fact' if fact.new else 'known':10}  {one_line(fact.fact)}  [{fact.id}]"
    if result.note_id:
        yield f"{'note':10}  {count(result.chunks_stored, 'chunk')}  [{result.note_id}]"
    yield from supersession_lines(result.superseded)
    for hotspot in result.hotspots:
        yield f"{'hotspot':10}  {hotspot.subject_relation}: {count(len(hotspot.facts), 'value')}"
    yield f"{result.dataset} is at @{result.seq}"


def _facts(
    facts: tuple[str, ...], entities: list[object], details: dict[str, object]
) -> dict[str, object]:
    statements = [each for fact in facts for each in parse_facts(fact)]
    typed = [end for each in statements for end in (each.source, each.target) if end.type]
    return {
        "entities": [*entities, *({"name": end.name, "type": end.type} for end in typed)],
        "relations": [
            {
                "source": each.source.name,
                "name": each.relation,
                "target": each.target.name,
                **details,
            }
            for each in statements
        ],
    }
