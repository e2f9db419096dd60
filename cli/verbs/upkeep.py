"""Verbs that show what needs a judgement, and record it."""

from typing import get_args

import click

from ...commands.graph.dismissals import DismissCandidate
from ...commands.upkeep.contradictions import ContradictionCandidates, MarkContradiction
from ...commands.upkeep.summaries import GlobalContext, SetBucketSummary
from ...commands.upkeep.worklist import CandidateKind, Maintain, MemifyCandidates
from ..invocation import Verb, budget_option, run, stdin_text
from ..text import upkeep as text


@click.command(cls=Verb)
@click.option("-n", "--limit", type=int, metavar="N", help="Items in each list. Default: 10.")
@budget_option
def maintain(**arguments: object) -> None:
    """List what needs a judgement; changes nothing."""
    run(Maintain, arguments, text.worklist)


@click.command(cls=Verb)
@click.argument("kind", type=click.Choice(get_args(CandidateKind)))
@click.option("-n", "--limit", type=int, metavar="N", help="How many. Default: 20.")
@budget_option
def candidates(**arguments: object) -> None:
    """Show one of maintain's lists, with the text to judge it by."""
    run(MemifyCandidates, arguments, text.candidates)


@click.command(cls=Verb)
@click.argument("entity_names", nargs=-1, metavar="[ENTITY]...")
@budget_option
def contradictions(**arguments: object) -> None:
    """Show open contradictions, and the facts around each ENTITY."""
    run(ContradictionCandidates, arguments, text.contradictions)


@click.command(cls=Verb)
@click.argument("first_relation_id", metavar="FACT_ID")
@click.argument("second_relation_id", metavar="OTHER_ID")
@click.option("--reason", required=True, help="Why they cannot both be true.")
@click.option("--confidence", type=float, metavar="0..1", help="That they conflict. Default: 0.8.")
def contest(**arguments: object) -> None:
    """Mark two facts that cannot both be true."""
    run(MarkContradiction, arguments, text.marked)


@click.command(cls=Verb)
@click.argument("key")
@click.option("--reason", required=True, help="Why, for whoever looks next.")
def dismiss(**arguments: object) -> None:
    """Decline an item of maintain, so that it is not proposed again."""
    run(DismissCandidate, arguments, text.dismissed)


@click.command(cls=Verb)
@click.option("-n", "--limit", type=int, metavar="N", help="How many buckets. Default: 20.")
@budget_option
def context(**arguments: object) -> None:
    """Show the summary of each bucket of entities."""
    run(GlobalContext, arguments, text.buckets)


@click.command(cls=Verb)
@click.argument("bucket_id", metavar="BUCKET")
@click.argument("summary", metavar="TEXT")
def summarize(bucket_id: str, summary: str) -> None:
    """Store a bucket's summary; - reads stdin.

    `mnemolog candidates stale_summaries` shows what to write it from.
    """
    arguments = {"bucket_id": bucket_id, "summary": stdin_text() if summary == "-" else summary}
    run(SetBucketSummary, arguments, text.summarized)


VERBS = (maintain, candidates, contradictions, contest, dismiss, context, summarize)
