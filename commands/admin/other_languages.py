"""The default model reads English, so `setup` and `doctor` may suggest the multilingual one."""

from collections.abc import Iterator
from contextlib import suppress

import lmdb

from ...ledger import events
from ...ledger.errors import MnemologError
from ...projections.embedding.models import DEFAULT_MODEL, MULTILINGUAL
from ...projections.indexes import Indexes
from ...projections.message_runs import prose
from ..runtime.health_findings import Finding, advice
from ..runtime.workspace import TRANSCRIPTS_DATASET, USER_DATASET, Workspace
from ..search.languages import ENGLISH, language_of
from .dataset_health import untouched_store

EVENTS_READ_MAX = 1_000
TEXTS_MIN, TEXTS_MAX = 5, 200
CHARS_MIN = 15
"""A shorter text seldom shows its language."""
SHARE_MIN = 0.4
"""It is under a half, since a text with no signs of its language counts as English."""


def language_findings(workspace: Workspace) -> list[Finding]:
    """For the project's dataset and the user's. Whoever has chosen a model is left alone."""
    with suppress(MnemologError, OSError, lmdb.Error):  # other findings tell of damage
        return [] if workspace.model else [*_findings(workspace)]
    return []


def _findings(workspace: Workspace) -> Iterator[Finding]:
    prompts = _is_largely_foreign(workspace, TRANSCRIPTS_DATASET)
    names = {workspace.default_dataset, USER_DATASET} - {TRANSCRIPTS_DATASET}
    stores = {name: untouched_store(workspace, name) for name in sorted(names)}
    stores = {name: store for name, store in stores.items() if store.exists()}
    cause = "not in English, which is all that the default model reads"
    for name, store in stores.items():
        if Indexes(store, workspace.models, None).model() == DEFAULT_MODEL:
            own = _is_largely_foreign(workspace, name)
            if own or prompts:
                subject = f"memories in {name}" if own else "of your prompts"
                fix = ("mnemolog", "-d", name, "rebuild", "--model", MULTILINGUAL)
                yield advice("other_language", f"many {subject} are {cause}", *fix)
    if prompts and not stores:
        later = f"once something is remembered, run `mnemolog rebuild --model {MULTILINGUAL}`"
        yield advice("other_language", f"many of your prompts are {cause}; {later}")


def _is_largely_foreign(workspace: Workspace, name: str) -> bool:
    """Going by the latest texts."""
    store, texts = untouched_store(workspace, name), list[str]()
    if not store.exists():
        return False
    with store.read_log() as log:
        for seq in range(log.length, 0, -1)[:EVENTS_READ_MAX]:
            texts += (text for text in _prose(log.record(seq).event) if len(text) >= CHARS_MIN)
            if len(texts) >= TEXTS_MAX:
                break
    foreign = sum(language_of(text) != ENGLISH for text in texts)
    return len(texts) >= TEXTS_MIN and foreign >= SHARE_MIN * len(texts)


def _prose(event: events.Event) -> list[str]:
    match event:
        case events.MessagesRecorded():
            return [text for _, role, text in prose(event) if role == "user"]
        case events.NoteWritten() | events.ObservationAdded():
            return [event.text]
        case events.FactAsserted():
            return [event.description or ""]
        case events.ContextAdded():
            return [event.content]
        case _:
            return []
