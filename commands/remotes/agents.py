"""A machine cannot read a result that names an agent which its release does not know.

So a request lists the agents that its asker wants, and the reply has no others.
"""

from typing import Any

from ..transcripts.readers.catalog import AGENTS
from ..transcripts.rows import choices

FIRST_AGENTS = ("claude", "codex", "opencode", "pi", "gemini")
"""Those of the first release, whose requests list none."""

UPGRADE_ASKER = "upgrade Mnemolog on the machine that asks, and on any relay"


def wanted(source: str | None) -> tuple[list[str], str | None]:
    """The agents for a request, and a `source` that the first release can take, if there is one."""
    named = choices(source, AGENTS, "source")
    return [*(named or AGENTS)], ",".join(each for each in named if each in FIRST_AGENTS) or source


def search_arguments(arguments: dict[str, Any], agents: list[str] | None) -> dict[str, Any]:
    """Those of a search that covers only what the asker has listed, or else can read."""
    if agents is None:
        return arguments | {"source": arguments.get("source") or ",".join(FIRST_AGENTS)}
    known = [each for each in AGENTS if each in agents]
    return arguments | {"source": None if known == [*AGENTS] else ",".join(known or agents)}
