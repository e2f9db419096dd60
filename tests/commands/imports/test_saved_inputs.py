"""Files and pipes as people really bring them: any encoding, stray rows, prefixes, great size."""

import json
import tracemalloc

import pytest

from mnemolog.ledger.errors import InvalidInput
from support.cli import imported, mnemolog, output_of, spawned
from support.facts import triples
from support.importing import entity, jsonl, relation, remarks, saved, story

HEADER = "subject,predicate,object\n"
UTF_FORMS = ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]


def types(memory):
    return {each.name: each.type for each in memory.get_graph().entities}


@pytest.mark.parametrize("encoding", UTF_FORMS)
@pytest.mark.parametrize("note", ["deploys run at the café", "hi"])
def test_a_note_on_stdin_may_be_in_any_utf_form(memory, encoding, note):
    output_of("remember --text -", stdin=note.encode(encoding))
    assert [chunk.text for chunk in memory.recall(note).chunks] == [note]


@pytest.mark.parametrize("sent", ["привет мир".encode("utf-16-le"), b"plain, then w\0i\0d\0e\0"])
def test_stdin_with_nuls_is_refused(data_dir, sent):
    assert "holds a NUL" in mnemolog("remember --text -", stdin=sent).err
    assert not data_dir.exists()


def test_utf_16_that_a_caller_misread_is_refused(memory):
    with pytest.raises(InvalidInput, match="NUL after each letter"):
        memory.remember(source_text="a note".encode("utf-16-le").decode())


def test_stdin_does_without_chardet():
    done = spawned("remember --text -", stdin=b"a note", PYTHONPROFILEIMPORTTIME="1")
    assert done.code == 0 and "chardet" not in imported(done.err)


@pytest.mark.parametrize(
    ("encoding", "source", "target"),
    [
        *((form, "Zoë", "東京") for form in UTF_FORMS),
        ("cp1252", "Zoë Müller", "José"),
        ("cp1251", "Ирина Петрова", "сервис оплаты"),
        ("cp932", "山田さん", "決済サービス"),
        ("gb18030", "张伟的团队", "支付服务"),
        ("cp949", "김민준 팀장", "결제 서비스"),
    ],
)
def test_a_table_may_be_in_a_utf_form_or_a_windows_code_page(memory, encoding, source, target):
    result = memory.import_(saved(f"{HEADER}{source},knows,{target}\n".encode(encoding)))
    assert triples(memory.get_graph().facts) == [f"{source} knows {target}"]
    assert len(result.warnings) == (encoding not in UTF_FORMS)


def test_colour_codes_do_not_make_a_file_binary(memory):
    table = "source,relation,target,notes\na,uses,b,\x1b[31mcafé\x1b[0m"
    assert memory.import_(saved(table)).added["facts"] == 1


@pytest.mark.parametrize(
    ("rows", "names"),
    [
        ("ex:Ines,knows,ex:Mara", ["ex:Ines", "ex:Mara"]),
        ("acme:Ines,knows,acme:Mara", ["acme:Ines", "acme:Mara"]),
        ("ex:Ines,rdf:type,foaf:Person", ["ex:Ines", "foaf:Person"]),
        ("wd:Q42,knows,dbr:Berlin", ["wd:Q42", "dbr:Berlin"]),
        ("urn:acme:Ines,knows,urn:acme:Mara", ["urn:acme:Ines", "urn:acme:Mara"]),
    ],
)
def test_a_namespace_prefix_is_part_of_the_name(memory, rows, names):
    result = memory.import_(saved(HEADER + rows))
    assert types(memory) == dict.fromkeys(names, "Concept")
    assert (result.added["facts"], result.skipped) == (1, [])


def test_a_type_is_not_taken_for_a_prefixed_name(memory):
    memory.import_(saved(HEADER + "api:Worker,uses,schema:Component\nmail:Worker,uses,db:Store\n"))
    assert types(memory) == {
        "api": "Worker",
        "schema": "Component",
        "mail": "Worker",
        "db": "Store",
    }


def test_a_cell_may_list_typed_names_or_be_in_backticks(memory):
    rows = (
        '`api`:System,uses,"Redis:Technology, Kafka:Technology"\n**api**,run_by,"Sá, Ines:Person"'
    )
    memory.import_(saved(HEADER + rows))
    expected = ["api run_by Sá, Ines", "api uses Kafka", "api uses Redis"]
    assert sorted(triples(memory.get_graph().facts)) == expected


@pytest.mark.parametrize(
    "time", ["2025-03-01T10:00:00.000Z", "2025-03-01 11:00:00+01:00", "1740823200000", 1740823200]
)
def test_a_stores_times_may_be_iso_or_unix(memory, time):
    times = {"createdAt": time, "version": 1}
    store = jsonl(entity("a") | times, entity("b") | times, relation("a", "calls", "b") | times)
    assert memory.import_(saved(store)).skipped == []
    assert [at for at, _ in story(memory)] == [1_740_823_200_000_000] * 3


@pytest.mark.parametrize("stray", [{"text": "a note added by hand"}, ["a"], "text", 7, None])
def test_a_stray_row_is_named_and_the_rest_is_imported(memory, stray):
    outcome = mnemolog("import", saved(jsonl(entity("billing", "runs nightly"), stray)))
    assert (outcome.code, types(memory)) == (0, {"billing": "service"})
    assert outcome.out.splitlines()[0].endswith("but not 1 item of it")
    assert 'line 2: it has no "type"' in outcome.out and "incomplete" in outcome.err


def test_rows_added_by_hand_may_lack_their_type_and_their_list(memory):
    store = jsonl(
        {"name": "a", "entityType": "service", "observations": "runs nightly"},
        {"from": "a", "to": "b", "relationType": "calls"},
    )
    assert memory.import_(saved(store)).added == {"entities": 1, "observations": 1, "relations": 1}


def test_an_import_that_skips_every_row_fails():
    outcome = mnemolog("import", saved(HEADER + "api,calls,API\n"))
    assert outcome.code == 1 and outcome.out.startswith("Nothing imported")


def test_a_comment_or_an_unknown_column_leaves_an_import_complete(memory):
    result = memory.import_(saved("source,relation,target,colour\n# May\na,uses,b,red\n"))
    assert (len(remarks(result.skipped)), result.items_skipped, result.warnings) == (2, 0, [])


def test_an_ontology_may_be_larger_than_any_other_text(memory):
    comment = "http://www.w3.org/2000/01/rdf-schema#comment"
    classes = [{"@id": "#Book", "@type": "http://www.w3.org/2002/07/owl#Class"}]
    properties = [{"@id": f"#p{n}", comment: "word " * 600} for n in range(500)]
    output_of("ontology import", saved(json.dumps({"@graph": classes + properties})))
    assert memory.describe_ontology().entity_types[-1].name == "Book"


OWL_XML = """<?xml version="1.0"?>
<Ontology xmlns="http://www.w3.org/2002/07/owl#" xml:base="http://example.org/mill">
  <Prefix name="" IRI="http://example.org/mill#"/>
  <Declaration><Class IRI="#Machine"/></Declaration>
  <Declaration><ObjectProperty IRI="#drives"/></Declaration>
  <SubClassOf><Class abbreviatedIRI=":Lathe"/><Class IRI="#Machine"/></SubClassOf>
  <AnnotationAssertion>
    <AnnotationProperty abbreviatedIRI="rdfs:label"/>
    <IRI>#Lathe</IRI><Literal xml:lang="en">turning machine</Literal>
  </AnnotationAssertion>
</Ontology>"""
N_QUADS = "".join(
    f"<urn:mill#{name}> <http://www.w3.org/{predicate}> {value} <urn:graph> .\n"
    for name, predicate, value in (
        ("Machine", "1999/02/22-rdf-syntax-ns#type", "<http://www.w3.org/2002/07/owl#Class>"),
        ("Lathe", "2000/01/rdf-schema#subClassOf", "<urn:mill#Machine>"),
        ("Lathe", "2000/01/rdf-schema#label", '"turning machine"@en'),
    )
)


@pytest.mark.parametrize("text", [OWL_XML, N_QUADS], ids=["OWL/XML", "N-Quads"])
def test_owl_xml_and_n_quads_are_read(memory, text):
    added = memory.import_ontology(text=text).types_added
    assert [(each.name, each.parent, each.aliases) for each in added] == [
        ("Machine", "Concept", []),
        ("Lathe", "Machine", ["turning machine"]),
    ]


@pytest.mark.parametrize(
    ("text", "syntax"),
    [
        ("Prefix(:=<urn:mill#>)\nOntology(Declaration(Class(:Lathe)))", "functional syntax"),
        ("# saved today\nPrefix: : <urn:mill#>\nClass: Lathe", "Manchester syntax"),
        ("format-version: 1.2\n[Term]\nid: M:1", "OBO"),
        ("<!DOCTYPE html>\n<html><body>mill.ttl", "a web page"),
    ],
)
def test_a_syntax_that_is_not_read_is_named(memory, text, syntax):
    with pytest.raises(InvalidInput, match=syntax):
        memory.import_ontology(text=text)


TOO_LARGE = {
    "line 1 .* over 4,000,000 characters": lambda: "ab," * 1_500_000,
    "line 2 .* over 4,000,000 characters": lambda: HEADER + "ab," * 1_500_000,
    "line 1 .* over 16,384 columns": lambda: HEADER.strip() + ",x" * 20_000,
    "line 2 .* over 16,384 cells": lambda: HEADER + "a," * 20_000,
    "over 2,000,000 lines": lambda: HEADER + "a,b,c\n" * 2_000_001,
}


@pytest.mark.parametrize("cause", TOO_LARGE)
def test_a_table_past_a_limit_is_refused_before_it_is_taken_apart(memory, cause):
    memory.import_(saved(HEADER + "a,b,c"), dry_run=True)  # so that the modules are loaded
    text = TOO_LARGE[cause]()
    saved(text)
    tracemalloc.start()
    try:
        with pytest.raises(InvalidInput, match=cause):
            memory.import_("file")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 4 * len(text) + (8 << 20)
