"""This module lists the verbs, and imports a topic only when one of its verbs is asked for."""

from importlib import import_module
from keyword import iskeyword

import click

_TOPICS = {
    "remember": "remember",
    "recall": "recall why",
    "fix": "fix",
    "learn": "learn",
    "corrections": "supersede merge forget undo",
    "review": "review",
    "history": "history graph replay diff log",
    "ontology": "ontology datasets",
    "sessions": "session guidance",
    "upkeep": "maintain candidates contradictions contest dismiss context summarize",
    "transcripts": "transcripts",
    "dashboard": "view dashboard",
    "hosts": "setup install uninstall status",
    "hook": "hook",
    "admin": "index rebuild verify erase",
    "backups": "export import link",
    "sharing": "share join sync unshare",
    "remote": "remote",
    "doctor": "doctor",
    "tools": "tool continue serve",
}
"""Each module of this package with its verbs, in the order of `--help`."""

TOPIC_OF = {verb: topic for topic, verbs in _TOPICS.items() for verb in verbs.split()}


def verb_named(name: str) -> click.Command:
    topic = import_module(f".{TOPIC_OF[name]}", __package__)
    return getattr(topic, f"{name}_" if iskeyword(name) else name)


def all_verbs() -> dict[str, click.Command]:
    return {name: verb_named(name) for name in TOPIC_OF}
