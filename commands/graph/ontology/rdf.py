"""This module reads the classes of an RDF text. It loads rdflib, so import it only on need."""

import json
import logging
import re
import threading
from collections.abc import Generator, Iterable
from contextlib import contextmanager
from typing import Self
from urllib.parse import unquote
from xml.parsers import expat

import rdflib
from rdflib import OWL, RDF, RDFS, SKOS, Graph, Literal, URIRef
from rdflib.plugins.parsers.jsonld import to_rdf
from rdflib.plugins.parsers.notation3 import BadSyntax, RDFSink, SinkParser
from rdflib.term import Node

from ....ledger.errors import InvalidInput, quoted
from ....ledger.events import OntologyFormat
from ...runtime.limits import ITEMS_MAX
from .owl_xml import is_owl_xml, triples_of
from .rdf_limits import XmlCheck, check_json_ld
from .vocabulary import RdfClass, Vocabulary

_BASE = "https://base.invalid/"
"""For relative names, which would otherwise depend on the working directory."""

_FORMATS: dict[str, OntologyFormat] = {
    **dict.fromkeys(("turtle", "ttl", "nt", "ntriples", "nq", "nquads"), "turtle"),
    **dict.fromkeys(("xml", "rdfxml", "rdf", "owl", "owlxml", "owx"), "xml"),
    "n3": "n3",
    "jsonld": "json-ld",
}
_JSON_START = re.compile(r"""\s*(\{\s*["'}]|\[\s*\{)""")
_XML_START = re.compile(r"\s*<([?!]|[\w.:-]+\s)")  # Turtle's <names> hold no spaces
_OTHER_SYNTAXES = {
    "OWL's functional syntax": r"(?:Prefix|Ontology)\s*\(",
    "OWL's Manchester syntax": r"(?:Prefix|Ontology|Class):",
    "the OBO format": r"format-version:|\[Term\]",
    "a web page": r"(?i:<!doctype html|<html[\s>])",
}
_NODE = r"(?:<[^>\s]*+>|_:\S++)"
_QUAD = re.compile(
    rf'^({_NODE} ++{_NODE} ++(?:{_NODE}|"(?:[^"\\\n]|\\.)*+"\S*+)) ++{_NODE} *+\.$', re.MULTILINE
)
"""N-Quads is Turtle once each line has lost its graph's name."""
_LABELS = (RDFS.label, SKOS.prefLabel, SKOS.altLabel)
_COMMENTS = (RDFS.comment, SKOS.definition)
_DESCRIBING = frozenset((*_LABELS, *_COMMENTS))
_DECLARING = frozenset(((RDF.type, OWL.Class), (RDF.type, RDFS.Class)))
_LANGUAGE_ITSELF = (str(RDF), str(RDFS), str(OWL))
_SETTING_LOCK = threading.Lock()

# It logs a traceback for each odd literal, in parts of a document that are never used here.
logging.getLogger("rdflib").addHandler(logging.NullHandler())


class _Malformed(InvalidInput):
    def __init__(self, format: OntologyFormat, line: int | None, cause: str) -> None:
        where = f" at line {line}" if line else ""
        super().__init__(
            f"the text is not valid {format}{where}: {quoted(cause, 120)}; "
            "mend it, or name its format"
        )
        self.line = line or 0


class _ClassGraph(Graph):
    """Keeps only what is said of classes, and stops the parser once there are too many."""

    def __init__(self) -> None:
        super().__init__()
        self.classes: set[URIRef] = set()

    def add(self, triple: tuple[Node, Node, Node]) -> Self:
        subject, predicate, value = triple
        is_class = predicate == RDFS.subClassOf or (predicate, value) in _DECLARING
        if is_class:
            self.classes.update(_named([subject]))
            if len(self.classes) > ITEMS_MAX:
                raise InvalidInput(
                    f"the text declares over {ITEMS_MAX:,} classes; import the part that you need"
                )
        return super().add(triple) if is_class or predicate in _DESCRIBING else self


def read_vocabulary(text: str, format: str | None = None) -> Vocabulary:
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    for syntax, start in _OTHER_SYNTAXES.items():
        if re.match(rf"(?:\s++|#.*+)*+(?:{start})", text):
            raise InvalidInput(f"the text is {syntax}; save the ontology as Turtle or RDF/XML")
    failures: list[_Malformed] = []
    for each in _formats_to_try(text, format):
        try:
            return Vocabulary(each, _classes(_parse(text, each)))
        except _Malformed as failure:
            failures.append(failure)
    raise max(failures, key=lambda failure: failure.line)  # the reading that got furthest


def _format_named(given: str) -> OntologyFormat:
    format = _FORMATS.get(re.sub(r"[\W_]", "", given.lower()))
    if format is None:
        raise InvalidInput(f"format cannot be {quoted(given)}; use turtle, xml, n3 or json-ld")
    return format


def _formats_to_try(text: str, given: str | None) -> list[OntologyFormat]:
    if given:
        return [_format_named(given)]
    if _JSON_START.match(text):
        return ["json-ld"]
    return ["xml"] if _XML_START.match(text) else ["turtle", "n3"]


@contextmanager
def _literals_as_written() -> Generator[None]:
    """Otherwise rdflib writes the decimal 1e999999999 out in full. The setting is global."""
    with _SETTING_LOCK:
        usual, rdflib.NORMALIZE_LITERALS = rdflib.NORMALIZE_LITERALS, False
        try:
            yield
        finally:
            rdflib.NORMALIZE_LITERALS = usual


@_literals_as_written()
def _parse(text: str, format: OntologyFormat) -> _ClassGraph:
    """rdflib meets bad input with any exception at all, hence the wide catches."""
    if format == "json-ld":
        return _parse_json_ld(text)
    return _parse_xml(text) if format == "xml" else _parse_notation(text, format)


def _parse_json_ld(text: str) -> _ClassGraph:
    graph = _ClassGraph()
    try:
        document = json.loads(text)
        check_json_ld(document)
        to_rdf(document, graph, _BASE, version=1.1)
    except InvalidInput:
        raise
    except json.JSONDecodeError as error:
        raise _Malformed("json-ld", error.lineno, error.msg) from None
    except Exception as error:
        raise _Malformed("json-ld", None, str(error)) from None
    return graph


def _parse_xml(text: str) -> _ClassGraph:
    try:
        (check := XmlCheck(text)).run()
    except expat.ExpatError as error:
        raise _Malformed("xml", error.lineno, expat.ErrorString(error.code)) from None
    graph = _ClassGraph()
    try:
        if is_owl_xml(*check.root):
            for triple in triples_of(text, _BASE):
                graph.add(triple)
        else:
            graph.parse(data=text, format="xml", publicID=_BASE)
    except InvalidInput:
        raise
    except Exception as error:
        place = re.match(r".*?:(\d+):\d+: (.*)", str(error))
        line, cause = (int(place[1]), place[2]) if place else (None, str(error))
        raise _Malformed("xml", line, cause) from None
    return graph


def _parse_notation(text: str, format: OntologyFormat) -> _ClassGraph:
    graph, text = _ClassGraph(), _QUAD.sub(r"\1 .", text)
    parser = SinkParser(RDFSink(graph), baseURI=_BASE, turtle=format == "turtle")
    try:
        parser.loadBuf(text + "\n")
    except InvalidInput:
        raise
    except Exception as error:
        # The parser's own count of lines runs ahead each time that it backtracks.
        offset = getattr(error, "_i", parser.startOfLine)
        line = text.rstrip()[: offset if offset >= 0 else None].count("\n") + 1
        cause = vars(error)["_why"] if isinstance(error, BadSyntax) else "unreadable statement"
        raise _Malformed(format, line, cause) from None
    return graph


def _classes(graph: _ClassGraph) -> tuple[RdfClass, ...]:
    return tuple(
        RdfClass(
            name=_local_name(node),
            labels=_texts(graph, node, *_LABELS),
            comment=next(iter(_texts(graph, node, *_COMMENTS)), ""),
            parents=tuple(map(_local_name, _named(graph.objects(node, RDFS.subClassOf)))),
        )
        for node in _named(graph.classes)
    )


def _named(nodes: Iterable[Node]) -> list[URIRef]:
    """Without restrictions and unions, which have no name, and without the like of owl:Thing."""
    named = (node for node in nodes if isinstance(node, URIRef))
    return sorted((node for node in named if not str(node).startswith(_LANGUAGE_ITSELF)), key=str)


def _local_name(node: URIRef) -> str:
    return _plain(unquote(re.split("[#/:]", node.rstrip("#/"))[-1]))


def _texts(graph: Graph, node: URIRef, *properties: URIRef) -> tuple[str, ...]:
    """English first, and always in the same order."""
    ranked = sorted(
        ((value.language or "en").lower().partition("-")[0] != "en", rank, _plain(value))
        for rank, each in enumerate(properties)
        for value in graph.objects(node, each)
        if isinstance(value, Literal)
    )
    return tuple(text for *_, text in ranked if text)


def _plain(text: str) -> str:
    """On one line. An escape may have spelled a character as two halves, or as only one."""
    return " ".join(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").split())
