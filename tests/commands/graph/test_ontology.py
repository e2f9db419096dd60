"""Types of a dataset's own, added by hand or imported."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from mnemolog.commands.graph.ontology.rdf_import import DEPTH_MAX, ImportOntology
from mnemolog.commands.graph.ontology.types import BUILT_IN, AddEntityType
from mnemolog.commands.graph.ontology.vocabulary import basic_type
from mnemolog.ledger.errors import Conflict, InvalidInput
from mnemolog.ledger.events import OntologyImported, TypeDefined
from support.cli import imported, mnemolog, output_of, spawned
from support.histories import NEW, given, id_of

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
PREFIXES = f"@prefix : <urn:shop#> . @prefix rdfs: <{RDFS}> . @prefix owl: <{OWL}> .\n"
CONTEXT = {"rdfs": RDFS, "owl": OWL}


def xml(body, entities="", encoding="UTF-8"):
    return (
        f'<?xml version="1.0" encoding="{encoding}"?>\n'
        f'<!DOCTYPE rdf:RDF [<!ENTITY owl "{OWL}">{entities}]>\n'
        f'<rdf:RDF xmlns:rdf="{RDF}" xmlns:rdfs="{RDFS}" xmlns:owl="&owl;">\n{body}\n</rdf:RDF>'
    )


def commented(comment):
    return f'<owl:Class rdf:about="#A"><rdfs:comment>{comment}</rdfs:comment></owl:Class>'


TURTLE = f"""{PREFIXES}:WebService a owl:Class ; rdfs:comment "Answers. Über HTTP." .
:Api rdfs:subClassOf :WebService ; rdfs:label "façade" .
"""
XML_BODY = """<owl:Class rdf:about="&shop;WebService">
<rdfs:comment>Answers. Über HTTP.</rdfs:comment></owl:Class>
<owl:Class rdf:about="&shop;Api"><rdfs:label>façade</rdfs:label>
<rdfs:subClassOf rdf:resource="&shop;WebService"/></owl:Class>"""
ABBREVIATIONS = '<!ENTITY base "urn:shop"><!ENTITY shop "&base;#">'
NODES = [
    {"@id": "#WebService", "@type": "owl:Class", "rdfs:comment": "Answers. Über HTTP."},
    {"@id": "#Api", "rdfs:subClassOf": {"@id": "#WebService"}, "rdfs:label": "façade"},
]
SAMPLES = {
    "turtle": TURTLE,
    "n3": TURTLE + "{ :Quoted a owl:Class } => { ?x a :WebService } .",
    "xml": xml(XML_BODY, ABBREVIATIONS),
    "json-ld": json.dumps({"@context": CONTEXT, "@id": "urn:shop", "@graph": NODES}),
}
SAMPLE_TYPES = {
    "WebService": ("System", "Answers. Über HTTP.", []),
    "Api": ("WebService", "", ["façade"]),
}
SERVICE = TypeDefined(
    id=id_of("service"), name="Service", description="", parent="System", aliases=("svc",)
)


def own_types(memory):
    types = memory.describe_ontology().entity_types
    return {t.name: (t.parent, t.description, t.aliases) for t in types if t.name not in BUILT_IN}


def parents(memory, turtle):
    memory.import_ontology(text=PREFIXES + turtle)
    assert memory.import_ontology(text=PREFIXES + turtle).types_added == []
    return {name: parent for name, (parent, *_) in own_types(memory).items()}


def test_a_type_descends_from_a_parent_named_by_its_alias():
    added = AddEntityType(name="Gateway", description="", parent="SVC")
    event = TypeDefined(id=NEW[0], name="Gateway", description="", parent="Service")
    assert given(SERVICE).when(added).then(event).basic_type == "System"
    given(SERVICE, event).when(added).then_nothing()


@pytest.mark.parametrize(
    ("arguments", "error", "saying"),
    [
        ({"name": "web service"}, InvalidInput, "not a type name"),
        ({"name": "PERSON"}, Conflict, "Person is a built-in type"),
        ({"name": "Svc"}, Conflict, "stands for Service"),
        ({"name": "Api", "aliases": ["svc"]}, Conflict, "stands for Service"),
        ({"name": "Api", "parent": "Servce"}, InvalidInput, "did you mean 'Service'"),
        ({"name": "Service", "parent": "svc"}, Conflict, "descend from itself"),
    ],
)
def test_a_type_is_refused(arguments, error, saying):
    given(SERVICE).when(AddEntityType(description="", **arguments)).then_refused(error, saying)


def test_an_import_is_a_source_and_its_types():
    given().when(ImportOntology(text=PREFIXES + ":Bug a owl:Class .")).then(
        OntologyImported(id=NEW[0], name="imported", format="turtle", class_count=1),
        TypeDefined(id=NEW[1], name="Bug", description="", parent="Issue", ontology=NEW[0]),
    )


@pytest.mark.parametrize("format", SAMPLES)
def test_each_format_is_detected_and_a_repeat_appends_nothing(memory, format):
    first = memory.import_ontology(text=SAMPLES[format])
    assert (first.format, first.classes_found) == (format, 2)
    assert own_types(memory) == SAMPLE_TYPES
    again = memory.import_ontology(text=SAMPLES[format], format=format.upper())
    assert (again.seq, again.source_id, again.types_added) == (first.seq, first.source_id, [])
    assert memory.remember(entities=[{"name": "a", "type": "Façade"}]).entities[0].type == "Api"


@pytest.mark.parametrize(
    ("name", "type"),
    [
        ("RuntimeError", "Issue"),
        ("Statement", "Concept"),
        ("Candidate", "Concept"),
        ("UserStory", "Concept"),
        ("HTTPServer", "System"),
        ("DateOfBirth", "Date"),
        ("team meetings", "Event"),
        ("Process", "Procedure"),
    ],
)
def test_a_class_lands_by_a_whole_word(name, type):
    assert basic_type([name]) == type


def test_parents_come_first_and_a_cycle_is_cut(memory):
    assert parents(
        memory,
        """:A rdfs:subClassOf :B . :B rdfs:subClassOf :C . :C rdfs:subClassOf :B .
        :Intern rdfs:subClassOf <urn:other#Person>, owl:Thing, [ a owl:Restriction ] .
        :Person a owl:Class . :café-table rdfs:subClassOf :café-table .""",
    ) == {"A": "B", "B": "Concept", "C": "Concept", "Intern": "Person", "CafeTable": "Component"}


def test_a_label_that_is_taken_is_no_alias(memory):
    parents(
        memory,
        """:A a owl:Class ; rdfs:label "B", "person", "both", "\\uD800" .
        :B a owl:Class ; rdfs:label "both" . :C rdfs:subClassOf :Both .""",
    )
    aliases = {name: type[2] for name, type in own_types(memory).items()}
    assert aliases == {"A": ["both", "\ufffd"], "B": [], "C": []}


def test_an_import_revises_its_own_types_and_no_others(memory):
    memory.add_entity_type(name="Mine", description="by hand")
    memory.import_ontology(text=PREFIXES + ":A rdfs:subClassOf :B . :B a owl:Class .")
    revised = (
        ":B rdfs:subClassOf :A . :A a owl:Class . :Mine rdfs:subClassOf :A . :語 a owl:Class ."
    )
    assert parents(memory, revised) == {"Mine": None, "A": "Concept", "B": "A"}
    other = memory.import_ontology(text=PREFIXES + revised, name="other")
    assert other.types_added == []
    assert "'語'" in other.warnings[0] and "'A', 'B', 'Mine'" in other.warnings[1]


def test_an_import_can_be_undone(memory):
    memory.undo(seq=memory.import_ontology(text=TURTLE).seq)
    assert (own_types(memory), memory.describe_ontology().ontology_sources) == ({}, [])
    assert len(memory.import_ontology(text=TURTLE).types_added) == 2


def test_a_number_is_not_written_out_in_full(memory):
    parents(
        memory, ':A a owl:Class ; rdfs:comment "1e99"^^<http://www.w3.org/2001/XMLSchema#decimal> .'
    )
    assert own_types(memory)["A"][1] == "1e99"


LAUGHS = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
CHAIN = "".join(f":C{n} rdfs:subClassOf :C{n + 1} ." for n in range(DEPTH_MAX + 2))
REFUSED = {
    "turtle": (TURTLE + "\n\n:A a\n\n owl:Class ;\n :b ! .\n:C a owl:Class .", "at line 9"),
    "open string": (TURTLE + ':A rdfs:label "oops .\n:B a owl:Class .', "turtle at line 4"),
    "cut short": (TURTLE + ":A a", "turtle at line 4"),
    "old Mac lines": (TURTLE.replace("\n", "\r") + "no:A a owl:Class .", "turtle at line 4"),
    "n3": (SAMPLES["n3"] + "\nno:A a owl:Class .", "n3 at line 5"),
    "xml": (xml("<owl:Class>\n</owl:Klass>"), "xml at line 5"),
    "rdf in xml": (xml('\n<owl:Class rdf:about="#A" rdf:ID="A"/>'), "xml at line 5"),
    "json": ('{"@id": "a",\n"b" 1}', "json-ld at line 2"),
    "deep json": ('{"a":' * 5_000 + "1" + "}" * 5_000, "not valid json-ld"),
    "no classes": (PREFIXES, "declares 0 classes"),
    "deep classes": (PREFIXES + CHAIN, "over 64 ancestors"),
    "nested entities": (xml(commented("&e9;"), LAUGHS), "line 2: .* too much text"),
    "escaped entities": (xml(commented("&e9;"), LAUGHS.replace("&", "&#38;")), "too much text"),
    "repeated entity": (xml(commented("&e;" * 9_000), f'<!ENTITY e "{"a" * 999}">'), "too much"),
    "later entity": (xml(commented("&a;"), '<!ENTITY a "&b;"><!ENTITY b "x">'), "earlier entities"),
    "default": (xml(commented(""), '<!ATTLIST owl:Class rdfs:label CDATA "x">'), "a default"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_text_is_refused_with_its_cause(memory, data_dir, case):
    text, saying = REFUSED[case]
    with pytest.raises(InvalidInput, match=saying):
        memory.import_ontology(text=text)
    assert not data_dir.exists()


@pytest.fixture
def server(monkeypatch):
    """On loopback. It answers with a JSON-LD context, and keeps the paths asked for."""

    class Answer(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "application/ld+json")
            self.end_headers()
            self.wfile.write(json.dumps({"@context": CONTEXT}).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Answer) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}/context"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def json_ld_pointing_at(address):
    term = {"@id": "urn:p", "@context": address}
    documents = [
        {"@context": address},
        {"@context": [CONTEXT, [address]]},
        {"@context": {"@import": address}},
        {"@context": {"p": term}, "p": {"@id": "urn:b"}},
        {"@graph": [{"urn:p": {"@context": address, "@id": "urn:b"}}]},
    ]
    return [json.dumps(each | NODES[0]) for each in documents]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_rdflib_alone_would_fetch_each_of_those_contexts(server):
    from rdflib import Graph

    for count, text in enumerate(json_ld_pointing_at(server.url)):
        Graph().parse(data=text, format="json-ld")
        assert len(server.asked) > count


def test_nothing_is_fetched_and_no_file_is_read(memory, server, tmp_path):
    file = tmp_path / "context.json"
    file.write_text(json.dumps({"@context": CONTEXT}))
    for address in (server.url, file.as_uri(), str(file)):
        for text in (
            *json_ld_pointing_at(address),
            json_ld_pointing_at(address)[0].replace("@context", r"\u0040context"),
            xml(commented("&e;"), f'<!ENTITY e SYSTEM "{address}">'),
            xml(commented(""), f'<!ENTITY % e SYSTEM "{address}"> %e;'),
            xml(commented("")).replace("rdf:RDF [", f'rdf:RDF SYSTEM "{address}" ['),
        ):
            with pytest.raises(InvalidInput, match="fetch"):
                memory.import_ontology(text=text)
        with pytest.raises(InvalidInput, match="not valid"):
            memory.import_ontology(text=address)
    file.write_text(PREFIXES + ":Other a owl:Class .")
    memory.import_ontology(text=f"{TURTLE}<> owl:imports <{server.url}>, <{file.as_uri()}> .")
    assert (own_types(memory), server.asked) == (SAMPLE_TYPES, [])


@pytest.mark.parametrize("format", ["turtle", "xml", "json-ld"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_file_may_be_saved_as_windows_does(memory, format, encoding):
    Path("shop.owl").write_text(SAMPLES[format], encoding=encoding, newline="\r\n")
    output_of("ontology import shop.owl")
    assert own_types(memory) == SAMPLE_TYPES
    assert memory.describe_ontology().ontology_sources[0].name == "shop"


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "UTF-16"])
def test_xml_may_name_its_encoding(memory, encoding):
    output_of("ontology import -", stdin=xml(XML_BODY, ABBREVIATIONS, encoding).encode(encoding))
    assert own_types(memory) == SAMPLE_TYPES


def test_a_file_that_cannot_be_read_is_refused():
    assert "not valid UTF-8" in mnemolog("ontology import -", stdin=b"\x89PNG\r\n\x1a\n\0\0").err
    assert "No such file" in mnemolog("ontology import missing.ttl").err
    assert "use turtle" in mnemolog("ontology import - --format csv", stdin=TURTLE).err


def test_only_an_import_loads_rdflib():
    added = spawned("ontology add Api", PYTHONPROFILEIMPORTTIME="1")
    assert (added.out, "rdflib" in imported(added.err)) == ("Api\n", False)
