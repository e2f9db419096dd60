"""The state of the store."""

from collections.abc import Iterator

from ...commands.admin.indexes import Indexed, Rebuilt
from ...commands.admin.verify import Verified
from ...commands.erasure.erase import Erased
from ..verbs.rows import count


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


def erased(result: Erased) -> Iterator[str]:
    for each in result.datasets:
        fields = f"{count(each.field_count, 'field')} of {count(each.event_count, 'event')}"
        if result.erased:
            yield f"Erased {fields} in {each.dataset}; the receipt is at @{each.receipt}."
            continue
        fate = "be replaced by masked copies" if result.masked else "go, each as a whole"
        yield f"{fields} in {each.dataset} would {fate}:"
        for row in each.fields:
            yield f"  @{row.seq:<5} {row.type.partition('.')[0]}.{row.field}: {row.excerpt}"
        if more := each.field_count - len(each.fields):
            yield f"  and {more:,} more"
    if not result.datasets:
        yield "No field was found; there is nothing to erase in the ledger."
    elif result.erased:
        if result.masked:
            yield "Masked copies have taken their place."
        yield "Backups, exports and the agents' own logs are out of reach."
    else:
        yield "Nothing has been changed. Add --yes to erase them; that cannot be undone."


def verified(result: Verified) -> Iterator[str]:
    if result.ok:
        yield f"{result.dataset} is sound: {count(result.seq, 'event')}, head {result.head}"
        if names := [each.name for each in result.projections]:
            yield f"These match a replay: {', '.join(names)}."
    elif result.fix:
        yield f"The ledger of {result.dataset} is sound, so nothing is lost."
        yield from (f"{p.name} is DAMAGED: {p.problem}" for p in result.projections if not p.ok)
        yield f"Run `{result.fix}`."
    else:
        yield f"{result.dataset} is DAMAGED: {result.problem}"
        yield f"It is sound up to @{result.seq}."
