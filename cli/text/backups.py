"""What went out to a file, and what came in."""

from collections.abc import Iterator

from ...commands.backups.export import Exported
from ...commands.imports.report import Imported
from ..verbs.rows import count


def exported(result: Exported) -> Iterator[str]:
    yield f"Wrote {result.dataset} up to @{result.seq} to {result.path}"


def imported(result: Imported) -> Iterator[str]:
    if result.kind == "ledger":
        yield from _restored(result)
        return
    skipped = count(result.items_skipped, "item")
    if added := _counts(result.added):
        verb = "Would import" if result.dry_run else "Imported"
        but = f", but not {skipped} of it" if result.items_skipped else ""
        yield f"{verb} {added} into {result.dataset}, from a {result.kind} file{but}"
    elif result.items_skipped:
        yield f"Nothing imported into {result.dataset}: {skipped} of the file skipped"
    else:
        yield f"Nothing to import into {result.dataset} from this {result.kind} file"
    if present := _counts(result.present):
        yield f"Present already: {present}"
    for label, remarks in (("Changed", result.changed), ("Skipped", result.skipped)):
        for remark in remarks:
            yield f"{label} {remark.count:,}: {remark.reason}"
            yield from (f"  {example}" for example in remark.examples)
            if more := remark.count - len(remark.examples):
                yield f"  and {more:,} more"


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(
        f"{number:,} {_singular(plural) if number == 1 else plural}"
        for plural, number in counts.items()
        if number
    )


def _singular(plural: str) -> str:
    return plural[:-3] + "y" if plural.endswith("ies") else plural.removesuffix("s")


def _restored(result: Imported) -> Iterator[str]:
    added, present = result.added["events"], result.present["events"]
    if not added:
        later = f", and {result.seq - present:,} more" if result.seq > present else ""
        events = count(present, "event")
        yield f"Nothing to import: {result.dataset} has the file's {events}{later}."
        return
    verb = "Would import" if result.dry_run else "Imported"
    after = f" after the {present:,} that it had" if present else ""
    yield f"{verb} {count(added, 'event')} into {result.dataset}{after}; head {result.head}"
