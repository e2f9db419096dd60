"""This module parses a hook's command line by hand, so that no mistake in it can block a host."""

from collections.abc import Sequence

EVENTS = {
    "session-start": "Give the standing rules, preferences and lessons.",
    "prompt": "Give hints and guidance for the prompt on stdin.",
    "tool": "Give what is known of the file, command or error on stdin.",
    "subagent-start": "Give a subagent the standing rules.",
    "compact": "Note that a conversation is being compacted.",
    "stop": "Sync the conversation's transcript.",
}
"""Our hooks, each with its help. `hosts/catalog.py` says at which event a host runs each."""

_FOR_PEOPLE = ("on", "off", "status", "clear", "log")
_VALUED = ("--host", "--dataset", "-d", "--max-inline")


class Request:
    """A request names the hook to run, and the host and the dataset if they were given."""

    def __init__(self, event: str, host: str | None = None, dataset: str | None = None) -> None:
        self.event = event
        self.host = host
        self.dataset = dataset


def request_in(arguments: Sequence[str]) -> Request | None:
    """Gives `None` for all that click should have. Unknown options are passed over, since the
    host's settings may have been written by another release."""
    words, options, rest = list[str](), dict[str, str](), iter(arguments)
    for argument in rest:
        name, equals, value = argument.partition("=")
        if not argument.startswith("-"):
            words.append(argument)
        elif argument.startswith("-d") and argument != "-d":
            options["-d"] = argument[2:]
        else:
            options[name] = next(rest, "") if name in _VALUED and not equals else value
    verb, first = [*words, "", ""][:2]
    if verb != "hook" or first in _FOR_PEOPLE or "--help" in options or "-h" in options:
        return None
    event = next((word for word in words if word in EVENTS), first)
    return Request(event, options.get("--host"), options.get("--dataset") or options.get("-d"))
