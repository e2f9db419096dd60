"""This module finds the datasets of a repository's other clones on this machine."""

from pathlib import Path

from .identity import Project, has_left, is_set_aside, linked_dataset, records
from .lineage import Lineage, is_same_project, lineage_at


def of_other_clones(project: Project, datasets: Path, own: str) -> dict[str, Project]:
    """Leaves out a clone that is linked to another, since it has no memory of its own."""
    if not project.repository:
        return {}
    ours = lineage_at(project.path)
    return {
        name: record
        for name, record in records(datasets).items()
        if record.repository and name != own and record.path != project.path
        if not is_set_aside(datasets / name) and linked_dataset(datasets, name) == name
        if not has_left(record) and _are_clones(lineage_at(record.path), ours)
    }


def _are_clones(theirs: Lineage, ours: Lineage) -> bool:
    """A shallow clone lacks the first commit, so its origin has to do."""
    return bool(theirs.places & ours.places) or is_same_project(theirs, ours)
