"""The state of the store."""

from collections.abc import Iterator

from ...commands.care import Indexed, Rebuilt, Verified
from .rows import count


def indexed(result: Indexed) -> Iterator[str]:
    if result.model_ready:
        yield f"The model {result.embedder} is ready."
        if not result.seq:
            return
    embedded = f"{count(result.embedded, 'text')} embedded (model: {result.embedder})"
    yield f"{result.dataset} is indexed up to @{result.seq}; {embedded}."


def rebuilt(result: Rebuilt) -> Iterator[str]:
    events, texts = count(result.seq, "event"), count(result.embedded, "text")
    yield f"Rebuilt {', '.join(result.rebuilt) or 'nothing'} from {events}; {texts} embedded."


def verified(result: Verified) -> Iterator[str]:
    if result.ok:
        yield f"{result.dataset} is sound: {count(result.seq, 'event')}, head {result.head}"
    else:
        yield f"{result.dataset} is DAMAGED: {result.problem}"
        yield f"It is sound up to @{result.seq}."
