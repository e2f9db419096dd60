"""The `import_ontology` operation makes entity types of an RDF text's classes."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Annotated

from msgspec import Meta

from ....ledger.errors import InvalidInput, quoted
from ....ledger.events import ERASED, Id, Micros, OntologyImported
from ....projections.graph import rows
from ....projections.graph.name_keys import fold
from ....projections.graph.reads import Graph
from ....projections.graph.rows import OntologySource
from ...runtime.call import Call
from ...runtime.draft import Draft
from ...runtime.limits import NAME_CHARS_MAX, ONTOLOGY_CHARS_MAX
from ...runtime.operation import Name, Write
from ...runtime.results import DatasetResult, Item
from ..lookup import clean_name
from .types import BUILT_IN, custom_type, define_type, find_type, lineage
from .vocabulary import RdfClass, Vocabulary, basic_type, type_name

DEPTH_MAX = 64
ALIASES_MAX = 20
_SKIPPED_NAMED_MAX = 5

Classes = Mapping[str, RdfClass]
"""By type name."""


class ImportedType(Item, kw_only=True):
    name: str
    parent: str | None
    basic_type: str
    aliases: list[str]


class Imported(DatasetResult, kw_only=True):
    source_id: str
    format: str
    classes_found: int
    types_added: list[ImportedType]
    """Those that are new or were changed."""


class ImportOntology(Write[Imported], frozen=True, kw_only=True):
    """Add the classes of an RDF or OWL text as entity types. Nothing is fetched."""

    tool = "import_ontology"

    text: Annotated[str, Meta(max_length=ONTOLOGY_CHARS_MAX)]
    name: Name = "imported"
    format: Annotated[Name, Meta(description="turtle, xml, n3 or json-ld")] | None = None

    def run(self, call: Call) -> Imported:
        vocabulary = self._read()  # may take seconds, so not under the lock
        return call.write(self.dataset, partial(_import, self.name, vocabulary))

    def validate(self, now: Micros) -> None:
        """`run` has read the text before it tries to write."""

    def decide(self, draft: Draft) -> Imported:
        return _import(self.name, self._read(), draft)

    def _read(self) -> Vocabulary:
        from .rdf import read_vocabulary

        return read_vocabulary(self.text, self.format)


def _import(name: str, vocabulary: Vocabulary, draft: Draft) -> Imported:
    graph, name, count = draft.graph, clean_name(name), len(vocabulary.classes)
    if not count:
        raise InvalidInput("the text declares 0 classes; give some of owl:Class or rdfs:Class")
    earlier = [row for row in graph.rows(OntologySource, rows.ALL_ONTOLOGIES) if row.name == name]
    same = (
        row.id for row in earlier if (row.format, row.class_count) == (vocabulary.format, count)
    )
    source = next(same, None) or draft.emit(
        OntologyImported(id=draft.new_id(), name=name, format=vocabulary.format, class_count=count)
    )
    classes = _to_define(draft, vocabulary, {row.id for row in earlier})
    return Imported(
        dataset=draft.dataset,
        source_id=source,
        format=vocabulary.format,
        classes_found=count,
        types_added=list(_define(draft, classes, source)),
        seq=draft.seq,
    )


def _to_define(draft: Draft, vocabulary: Vocabulary, revised: set[Id]) -> Classes:
    """An import changes no type but those that it brought, earlier, under the same name."""
    classes: dict[str, tuple[str, RdfClass]] = {}
    unnamed, taken = list[str](), list[str]()
    for each in vocabulary.classes:
        name = type_name(each.name, *each.labels)
        if name is None:
            unnamed.append(each.name)
        elif own := custom_type(draft.graph, name):
            if own.ontology in revised and fold(own.name) == fold(name):
                classes.setdefault(fold(name), (own.name, each))
            else:
                taken.append(name)
        elif find_type(draft.graph, name) is None:
            classes.setdefault(fold(name), (name, each))
    for names, why in ((unnamed, "no type name can be made of"), (taken, "there is a type for")):
        if names:
            shown = ", ".join(map(quoted, names[:_SKIPPED_NAMED_MAX]))
            draft.warn(f"skipped {len(names):,} of the classes, since {why} them: {shown}")
    return dict(classes.values())


def _define(draft: Draft, classes: Classes, source: Id) -> Iterator[ImportedType]:
    graph, spelled = draft.graph, {fold(name): name for name in classes}
    parents = {name: _parent(graph, name, each, spelled) for name, each in classes.items()}
    above = {name: _ancestors(name, parents) for name in classes}
    for name in sorted(classes, key=lambda name: (name not in above[name], len(above[name]), name)):
        each, parent, before = classes[name], parents[name], draft.seq
        if parent is None or name in above[name] or name in lineage(graph, parent):
            parent = basic_type((name, *each.labels[:1], *each.parents))
        aliases = [
            label
            for label in each.labels[:ALIASES_MAX]
            if len(label) <= NAME_CHARS_MAX and label != ERASED and fold(label) not in spelled
            if find_type(graph, label) in (None, name)
        ]
        type = define_type(draft, name, each.comment, parent, aliases, source)
        if draft.seq > before:
            yield ImportedType(
                name=name,
                parent=type.parent,
                basic_type=lineage(graph, name)[-1],
                aliases=list(type.aliases),
            )


def _parent(graph: Graph, name: str, rdf: RdfClass, spelled: Mapping[str, str]) -> str | None:
    """Of several, the first that is a type. One of the import's own says more than a basic one."""
    found: list[str] = []
    for given in filter(None, map(type_name, rdf.parents)):
        known = find_type(graph, given)
        # Reached by an alias that this import gave, it would be found only the second time.
        if parent := spelled.get(fold(given)) or (known and fold(known) not in spelled and known):
            found.append(parent)
    others = (each for each in found if each != name)
    return min(others, key=lambda each: each in BUILT_IN, default=None)


def _ancestors(name: str, parents: Mapping[str, str | None]) -> list[str]:
    """Nearest first. A class in a cycle is among its own."""
    line: list[str] = []
    while (parent := parents.get(line[-1] if line else name)) and parent not in line:
        line.append(parent)
        if len(line) > DEPTH_MAX:
            raise InvalidInput(f"{name} has over {DEPTH_MAX} ancestors; flatten the hierarchy")
    return line
