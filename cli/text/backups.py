"""What went out to a file, and what came in."""

from collections.abc import Iterator

from ...commands.backups.exporting import Exported
from ...commands.importing.result import Imported
from .rows import count


def exported(result: Exported) -> Iterator[str]:
    yield f"Wrote {result.dataset} up to @{result.seq} to {result.path}"


def imported(result: Imported) -> Iterator[str]:
    added, present = result.added["events"], result.present["events"]
    if not added:
        later = f", and {result.seq - present:,} more" if result.seq > present else ""
        events = count(present, "event")
        yield f"Nothing to import: {result.dataset} has the file's {events}{later}."
        return
    verb = "Would import" if result.dry_run else "Imported"
    after = f" after the {present:,} that it had" if present else ""
    yield f"{verb} {count(added, 'event')} into {result.dataset}{after}; head {result.head}"
