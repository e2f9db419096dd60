"""A plan runs commit by commit on the dataset or, for a dry run, on a state that is thrown away."""

from collections.abc import Callable, Generator
from contextlib import contextmanager

from ...ledger.errors import Conflict, InvalidInput
from ..erasure.suppressions import Suppressions
from ..runtime.call import Call
from ..runtime.draft import Draft
from ..runtime.results import Result
from ..runtime.workspace import TRANSCRIPTS_DATASET, Dataset
from .plan import ImportPlan, Stage, Tally
from .report import Imported

WARNINGS_MAX = 20


class _Commit(Result, kw_only=True):
    tally: Tally


_Writer = Callable[[Callable[[Draft], _Commit]], _Commit]


def run_plan(
    call: Call, dataset: Dataset, plan: ImportPlan, *, dry_run: bool, unrelated: bool = False
) -> Imported:
    if dataset.name == TRANSCRIPTS_DATASET:
        raise InvalidInput("`transcripts` holds only the agents' logs; name another dataset")
    total, warnings, store = Tally(), dict.fromkeys(plan.warnings), dataset.store
    total.changed, total.skipped = plan.changed, plan.skipped
    total.items_skipped = plan.items_skipped
    suppressions = Suppressions(store)
    began = 0, 0

    def decide(draft: Draft) -> _Commit:
        nonlocal began
        if not total.steps:
            began = draft.seq, draft.occurred_at
        # A file is stated at once, so that it does not matter where its commits end.
        draft.began_at, draft.occurred_at = began[0], min(began[1], draft.occurred_at)
        suppressions.refresh()  # an erasure may come between two commits
        if not (total.steps or unrelated or suppressions.cover(draft.graph, plan.kind)):
            raise Conflict(
                f"{dataset.name} took in a {plan.kind} file before an erasure, and this copy "
                f"cannot tell its items, so {plan.file} might bring erased text back. Import it on "
                "the machine that erased or, if none of it was imported before, pass --unrelated"
            )
        return _Commit(tally=Stage(plan, draft, suppressions).run(total.steps), seq=draft.seq)

    with _writer(call, dataset, dry_run) as write:
        while total.steps < len(plan.steps):
            commit = write(decide)
            total.extend(commit.tally)
            warnings |= dict.fromkeys(commit.warnings[: WARNINGS_MAX - len(warnings)])
            label = "Checking" if dry_run else "Importing"
            call.workspace.progress(label, total.steps, len(plan.steps))
    if not dry_run and store.exists():
        # Now, with progress, and not in the first recall or in a hook that has no time for it.
        dataset.catch_up("index")
    if skipped := total.items_skipped:
        warnings[f"the import is incomplete: it skips {skipped:,} of the file's items"] = None
    counted = dict.fromkeys(step.counted_as for step in plan.steps if step.counted_as)
    return Imported(
        dataset=dataset.name,
        seq=store.head().seq if store.exists() else 0,
        kind=plan.kind,
        dry_run=dry_run,
        added={what: total.added[what] for what in counted},
        present={what: total.present[what] for what in counted},
        changed=total.changed.listed(),
        skipped=total.skipped.listed(),
        items_skipped=skipped,
        warnings=list(warnings),
    )


@contextmanager
def _writer(call: Call, dataset: Dataset, dry_run: bool) -> Generator[_Writer]:
    if not dry_run:
        yield lambda decide: call.write(dataset.name, decide)
        return
    with call.reading(dataset.name) as reading:
        state = reading.state.scratch()

        def rehearse(decide: Callable[[Draft], _Commit]) -> _Commit:
            draft = Draft(dataset.name, state, call.now)
            commit = decide(draft)
            commit.warnings += draft.warnings
            return commit

        yield rehearse
