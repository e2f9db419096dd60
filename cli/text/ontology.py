"""The vocabulary, and the list of datasets."""

from collections.abc import Iterator, Mapping

from msgspec import structs

from ...commands.admin.datasets import Datasets
from ...commands.admin.describe_ontology import Ontology
from ...commands.graph.ontology.functional import Declared
from ...commands.graph.ontology.rdf_import import Imported, ImportedType
from ...commands.graph.ontology.types import TypeAdded
from ...ledger.errors import with_article
from ..verbs.rows import noted, one_line, supersession_lines


def ontology(result: Ontology) -> Iterator[str]:
    yield "Entity types"
    for each in result.entity_types:
        aliases = f"also {', '.join(each.aliases)}" if each.aliases else None
        parent = each.parent and with_article(each.parent)
        yield noted(f"  {each.name:13} {one_line(each.description)}", parent, aliases)
    yield f"Relation names are {result.relation_name_rule}"
    yield _functional(result.functional_per)
    stats = structs.asdict(result.stats).items()
    held = [f"{name.replace('_', ' ')} {n:,}" for name, n in stats if n and name != "entity_types"]
    yield f"{result.dataset}: {', '.join(held) or 'empty'}"


def type_added(result: TypeAdded) -> Iterator[str]:
    yield _type_line(result)


def imported(result: Imported) -> Iterator[str]:
    yield from map(_type_line, result.types_added)
    found, added = result.classes_found, len(result.types_added)
    yield f"Read as {result.format}: classes {found:,}, types added or changed {added:,}"


def _type_line(type: TypeAdded | ImportedType) -> str:
    line = dict.fromkeys(filter(None, (type.name, type.parent, type.basic_type)))
    return noted(" < ".join(line), f"also {', '.join(type.aliases)}" if type.aliases else None)


def declared(result: Declared) -> Iterator[str]:
    yield _functional(result.functional_per)
    yield from supersession_lines(result.superseded)


def _functional(relations: Mapping[str, str]) -> str:
    listed = ", ".join(f"{name} (one per {per})" for name, per in relations.items())
    return f"Functional relations: {listed or 'none'}"


def datasets(result: Datasets) -> Iterator[str]:
    for name in sorted({*result.datasets, result.default}):
        mine = "this project" if name == result.default else None
        yield noted(name, mine, None if name in result.datasets else "empty")
    yield f"Kept in {result.data_dir}; embedding model: {result.embedder}"
