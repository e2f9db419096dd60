"""Sessions."""

from collections.abc import Iterator

from ...commands.sessions.turns import TurnStored


def turn_stored(result: TurnStored) -> Iterator[str]:
    yield f"Added turn {result.turn_id} to session {result.session_id}."
