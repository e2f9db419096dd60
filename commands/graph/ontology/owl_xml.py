"""This module reads OWL/XML, which Protégé saves as `.owx` and rdflib cannot parse."""

from collections.abc import Iterator
from urllib.parse import urljoin
from xml.etree.ElementTree import Element, fromstring

from rdflib import OWL, RDF, RDFS, SKOS, Literal, URIRef

_XML = "{http://www.w3.org/XML/1998/namespace}"
_OWL = f"{{{OWL}}}"
_STANDARD_PREFIXES = {"owl": str(OWL), "rdf": str(RDF), "rdfs": str(RDFS), "skos": str(SKOS)}

Triple = tuple[URIRef, URIRef, URIRef | Literal]


def is_owl_xml(root: str, attributes: dict[str, str]) -> bool:
    """RDF/XML may have the same root, but then says what it is `rdf:about`."""
    is_about = any(name.rpartition(":")[2] == "about" for name in attributes)
    return root.rpartition(":")[2] == "Ontology" and not is_about


def triples_of(text: str, base: str) -> Iterator[Triple]:
    """The declared classes, their named parents and their annotations."""
    root = fromstring(text)
    names = _Names(root, base)
    for axiom in root:
        parts = [part for part in axiom if _tag(part) != "Annotation"]
        match _tag(axiom), *map(_tag, parts):
            case "Declaration", "Class":
                yield names.of(parts[0]), RDF.type, OWL.Class
            case "SubClassOf", "Class", "Class":
                yield names.of(parts[0]), RDFS.subClassOf, names.of(parts[1])
            case "SubClassOf", "Class", _:
                yield names.of(parts[0]), RDF.type, OWL.Class
            case "AnnotationAssertion", _, "IRI" | "AbbreviatedIRI", "Literal":
                value = Literal(parts[2].text or "", lang=parts[2].get(f"{_XML}lang") or None)
                yield names.of(parts[1]), names.of(parts[0]), value
            case _:
                pass


def _tag(element: Element) -> str:
    return element.tag.removeprefix(_OWL)


class _Names:
    def __init__(self, root: Element, base: str) -> None:
        self._base = root.get(f"{_XML}base") or base
        declared = (each for each in root if _tag(each) == "Prefix")
        self._prefixes = _STANDARD_PREFIXES | {
            each.get("name", ""): each.get("IRI", "") for each in declared
        }

    def of(self, element: Element) -> URIRef:
        """An IRI stands in an attribute, or is the text of an element of its own."""
        given = element.attrib | {_tag(element): (element.text or "").strip()}
        if short := given.get("abbreviatedIRI") or given.get("AbbreviatedIRI"):
            prefix, _, name = short.partition(":")
            if prefix not in self._prefixes:
                raise ValueError(f"the prefix {prefix}: is not declared")
            return URIRef(self._prefixes[prefix] + name)
        if "IRI" not in given:
            raise ValueError(f"a {_tag(element)} has no IRI")
        # `urljoin` drops a base such as `urn:shop`, from all names alike.
        return URIRef(urljoin(self._base, given["IRI"]))
