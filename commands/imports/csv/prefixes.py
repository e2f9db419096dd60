"""Tells a name with a namespace prefix, such as `ex:Ines`, from a `name:Type`."""

import re
from collections import defaultdict
from collections.abc import Set

from ...graph.ontology.types import BUILT_IN, TYPE_NAME

_USUAL = {
    *("ex", "eg", "example", "ns", "ns0", "ns1", "_", "rdf", "rdfs", "owl", "xsd", "skos"),
    *("foaf", "schema", "sdo", "dc", "dct", "dcterms", "dcat", "prov", "vcard", "org"),
    *("dbr", "dbo", "dbp", "dbpedia", "wd", "wdt", "wikidata", "yago", "obo"),
}


def prefixes_in(ends: Set[str], relations: Set[str], types: Set[str]) -> set[str]:
    """A type follows many names, and a prefix stands before many. `types` are known to be types."""
    after, before = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for end in ends:
        if match := re.fullmatch(rf"(.*[^:]):({TYPE_NAME})", end):
            after[match[1]].add(match[2])
            before[match[2]].add(match[1])
    of_relations = {relation.rpartition(":")[0] for relation in relations} - {""}
    evident = {*BUILT_IN, *types, *(word for word in before if len(before[word] - _USUAL) > 1)}

    def is_prefix(word: str) -> bool:
        names = len(after[word] - evident)
        if word in _USUAL:
            return names > 0 or bool(of_relations)
        return word in of_relations or (names > 1 and " " not in word)

    return set(filter(is_prefix, after))
