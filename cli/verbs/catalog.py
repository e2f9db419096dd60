"""This module lists the verbs, and imports a topic only when one of its verbs is asked for."""

from importlib import import_module
from keyword import iskeyword

import click

GROUPS = {
    "Every day": {
        "recall": "recall why",
        "fix": "fix",
        "remember": "remember",
        "browse": "list show",
        "corrections": "forget undo",
        "review": "review",
    },
    "Setting up": {
        "hosts": "setup install uninstall status",
        "learn": "learn",
        "doctor": "doctor",
    },
    "Looking back": {
        "transcripts": "transcripts",
        "history": "history log diff replay graph",
        "dashboard": "dashboard view",
    },
    "Keeping it right": {
        "upkeep": "maintain candidates contradictions contest dismiss context summarize",
        "corrections": "supersede merge",
        "ontology": "ontology",
        "sessions": "session guidance",
    },
    "Other machines": {
        "publish": "publish",
        "sharing": "share join sync unshare",
        "remote": "remote",
    },
    "Your data": {
        "ontology": "datasets",
        "backups": "export import link",
        "admin": "erase verify index rebuild",
    },
    "For programs": {"tools": "serve tool continue", "hook": "hook"},
}
"""Under each heading of `--help` stand modules of this package, each with its verbs."""

TOPIC_OF = {
    verb: topic
    for topics in GROUPS.values()
    for topic, verbs in topics.items()
    for verb in verbs.split()
}

SYNONYMS = {"search": "recall", "find": "recall", "add": "remember", "ls": "list", "get": "show"}
"""These work as the verb that they stand for."""

_GUESSES = {
    "recall": "ask query grep lookup",
    "remember": "note save store new create put write rule edit update",
    "show": "cat info inspect describe",
    "forget": "delete remove rm del drop",
    "setup": "init connect configure",
    "undo": "revert rollback",
    "export": "backup dump",
    "dashboard": "ui web open",
    "why": "blame explain",
    "--version": "version",
}
MEANT_BY = {guess: verb for verb, guesses in _GUESSES.items() for guess in guesses.split()}
"""These could mean several things, so they only name the likeliest."""


def verb_named(name: str) -> click.Command:
    topic = import_module(f".{TOPIC_OF[name]}", __package__)
    return getattr(topic, f"{name}_" if iskeyword(name) or name == "list" else name)


def all_verbs() -> dict[str, click.Command]:
    return {name: verb_named(name) for name in TOPIC_OF}
