"""Verbs for sessions."""

from typing import get_args

import click

from ...commands.sessions.turns import SessionAddTurn
from ...ledger.events import Role
from ..invocation import Verbs, run, stdin_text
from ..text import sessions as text


@click.group(cls=Verbs)
def session() -> None:
    """Record what is said in a working session."""


@session.command()
@click.argument("session_id", metavar="ID")
@click.option("--role", type=click.Choice(get_args(Role)), default="user", show_default=True)
@click.option("--text", "said", required=True, help="What was said; - reads stdin.")
@click.option("--speaker", metavar="NAME", help="Who said it.")
@click.option("--occurred-at", metavar="T", help="When, if not now.")
def turn(said: str, **arguments: object) -> None:
    """Add a turn. A new ID starts a session."""
    arguments["text"] = stdin_text() if said == "-" else said
    run(SessionAddTurn, arguments, text.turn_stored)


VERBS = (session,)
