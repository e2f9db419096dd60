"""Importing a table of facts, however a person or a spreadsheet has saved it."""

import csv
import io

import pytest

from mnemolog.commands.imports.plan import FORGOTTEN
from mnemolog.ledger.clock import iso_of
from mnemolog.ledger.errors import InvalidInput
from support.cli import mnemolog
from support.facts import tell, triples
from support.importing import remarks, saved, story

HEADER = ["source", "relation", "target", "description", "valid_from", "valid_to", "confidence"]
ROWS = [
    ["billing:System", "owned_by", "Zoë:Person", 'a, "b"; c\nd', "2025-01-15", "2025-06-03", "0.8"],
    ["billing", "uses", "redis", "", "2024-03-06", "", "1"],
]


def table(header=HEADER, rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows([header, *rows])
    return text.getvalue()


CLEAN = table()


def dated(*spellings):
    text = CLEAN
    for iso, spelling in zip(("2025-01-15", "2025-06-03", "2024-03-06"), spellings, strict=True):
        text = text.replace(iso, f'"{spelling}"')
    return text


def starting(*days):
    rows = [["a", "saw", f"b{number}", day] for number, day in enumerate(days)]
    return saved(table(["source", "relation", "target", "valid_from"], rows))


def stated(memory, field):
    return [event.get(field) for _, event in story(memory) if event["tag"] == "fact_asserted.v1"]


def types(memory):
    return {entity.name: entity.type for entity in memory.get_graph().entities}


def test_a_clean_table_is_stored_as_remember_would_store_it(memory):
    result = memory.import_(saved(CLEAN))
    assert (result.kind, result.added) == ("csv", {"entities": 3, "facts": 2})
    ends = {"billing": "System", "Zoë": "Person", "redis": "Concept"}
    relations = [
        {"name" if k == "relation" else k: v for k, v in zip(HEADER, row, strict=True) if v}
        | {"source": "billing", "target": row[2].partition(":")[0]}
        for row in ROWS
    ]
    entities = [{"name": name, "type": type} for name, type in ends.items()]
    memory.remember(entities=entities, relations=relations, dataset="told")
    assert story(memory) == story(memory, "told")


SAVED = {
    "BOM": "\ufeff" + CLEAN,
    "UTF-16 and tabs": table(delimiter="\t").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank lines and empty rows": "\n\n" + table(rows=[[], ROWS[0], [""] * 7, ROWS[1], []]),
    "semicolons and decimal commas": table(delimiter=";").replace("0.8", "0,8"),
    "a sep line": "sep=^\n" + table(delimiter="^"),
    "title rows": '[Draft] "Who owns what,,,\nsource: the wiki\n\n' + CLEAN,
    "in a code fence": f"```csv\n{CLEAN}```\n",
    "full-width digits": CLEAN.replace("0", "\uff10"),
    "all quoted": table(quoting=csv.QUOTE_ALL),
    "padded": table(quoting=csv.QUOTE_ALL).replace('","', '\u00a0" ,  " '),
    "other order": table(HEADER[::-1], [row[::-1] for row in ROWS]),
    "other names": table(
        ["Subject", "PREDICATE", "Object", "Notes", "Since", "validTo", "Certainty"]
    ),
    "an index column": table(["", *HEADER], [[n, *row] for n, row in enumerate(ROWS)]),
    "a separator at each end of line": table(rows=[[*row, ""] for row in ROWS]),
    "the header again": table(rows=[ROWS[0], HEADER, ROWS[1]]),
    "placeholders and percentages": CLEAN.replace(",,", ",N/A,").replace("0.8", "80 %"),
    "day first": dated("15/01/2025", "03/06/2025", "06/03/2024"),
    "month first": dated("1/15/25", "6/3/25", "3/6/24"),
    "dots": dated("15.01.2025", "3. 6. 2025", "2024.03.06"),
    "months in words": dated("15-Jan-25", "June 3rd, 2025", "06MAR2024"),
    "midnights": dated("2025-01-15 00:00:00", "6/3/2025 12:00 AM", "3/6/2024 0:00").replace(
        "2025-01-15", "1/15/2025"
    ),
}


@pytest.mark.parametrize("way", SAVED)
def test_however_it_was_saved_it_reads_the_same(memory, way):
    memory.import_(saved(CLEAN), dataset="clean")
    memory.import_(saved(SAVED[way]))
    assert story(memory) == story(memory, "clean")
    assert not any(memory.import_(saved(CLEAN)).added.values())


@pytest.mark.parametrize(
    ("order", "day"), [("dmy", "2025-06-03"), ("mdy", "2025-03-06"), ("ymd", "2003-06-25")]
)
def test_the_option_settles_the_order(memory, order, day):
    assert mnemolog(f"import {starting('03/06/25')} --dates {order}").code == 0
    assert stated(memory, "valid_from")[0][1] == day


@pytest.mark.parametrize(
    ("days", "order", "message"),
    [
        (["2025-01-15", "03/06/2025"], None, "line 3 .* '03/06/2025' could be 2025-06-03 or "),
        (["13/01/2025", "01/13/2025", "03/06/2025"], None, "line 4 .* --dates dmy or --dates mdy"),
        (["13.01.2025", "03/06/2025"], None, "line 3 .* could be"),
        (["15/01/25"], None, "2025-01-15 or 2015-01-25"),
        (["01/13/2025"], "dmy", "line 2 .* no date in the order dmy"),
        (["31/02/2025"], None, "not in the calendar"),
        (["45672"], None, "count of days"),
        (["last spring"], None, "line 2 .* 'last spring' names a season"),
    ],
)
def test_a_date_is_never_guessed(memory, data_dir, days, order, message):
    with pytest.raises(InvalidInput, match=message):
        memory.import_(starting(*days), dates=order)
    assert not data_dir.exists()


def test_what_is_mended_or_left_out_is_reported(memory):
    tell(memory, "auth:System --uses--> redis:Technology")
    result = memory.import_(
        saved(
            "source,source_type,relation,target,colour\n"
            "billing,queue worker,Owned By,std::Vec,red\n"
            "Billing,System,dependsOn,AUTH:Person,\n"
            "# checked in May\n"
            "billing,,calls,BILLING,\n"
            "Re: Hello,topic,names,billing,\n"
        )
    )
    assert remarks(result.changed) == {
        "a type was made PascalCase": ["line 2: 'queue worker' as QueueWorker"],
        "a relation was made snake_case": [
            "line 2: 'Owned By' as owned_by",
            "line 3: 'dependsOn' as depends_on",
        ],
        "an entity keeps its first type": ["line 3: 'billing' is QueueWorker, not System"],
        "a type that was not known was added": ["line 2: QueueWorker"],
        "an entity with no type became a Concept": ["line 2: 'std::Vec'"],
        "a known entity keeps its type": ["line 3: 'auth', System"],
    }
    assert remarks(result.skipped) == {
        "it is a comment": ["line 4"],
        "the column is not known": ["line 1: 'colour'"],
        "one entity is at both ends": ["line 5: 'billing'"],
    }
    assert types(memory).items() > {("billing", "QueueWorker"), ("Re: Hello", "Topic")}


def test_beside_a_subject_a_source_is_evidence(memory):
    memory.import_(saved("source,subject,predicate,object\nthe wiki,billing,uses,redis\n"))
    assert triples(memory.get_graph().facts) == ["billing uses redis"]
    assert stated(memory, "evidence") == [["the wiki"]]


def test_gephis_type_is_a_direction_and_its_label_the_relation(memory):
    rows = "a,b,Directed,1,uses\nb,c,Undirected,0.5,knows\n"
    result = memory.import_(saved("Source,Target,Type,Weight,Label\n" + rows))
    assert sorted(triples(memory.get_graph().facts)) == ["a uses b", "b knows c"]
    assert remarks(result.skipped) == {}
    assert remarks(result.changed)["an undirected edge runs from source to target"] == ["line 3"]


@pytest.mark.parametrize("header", ["type", "label", "relation"])
def test_directed_can_be_a_relation(memory, header):
    memory.import_(saved(f"source,{header},target\nAna,directed,Dune\nAna,wrote,Dune\n"))
    assert sorted(triples(memory.get_graph().facts)) == ["Ana directed Dune", "Ana wrote Dune"]


def test_rows_keep_their_times_and_take_turns_in_a_functional_relation(memory):
    memory.declare_functional_relations(names=["owned_by"])
    rows = "billing,owned_by,Mara,2025,2025-02-01\nbilling,owned_by,Ines,2024,2024-02-01\n"
    memory.import_(saved("source,relation,target,valid_from,occurred_at\n" + rows))
    assert triples(memory.get_graph().facts) == ["billing owned_by Mara"]
    told = story(memory)
    assert [iso_of(at)[:4] for at, _ in told if at] == ["2024", "2025", "2024", "2025", "2024"]
    assert told[-1][1]["tag"] == "fact_succeeded.v1"


def test_an_edited_row_updates_its_fact_unless_that_was_forgotten(memory):
    memory.import_(saved(CLEAN))
    result = memory.import_(saved(CLEAN.replace("redis,,", "redis,as a cache,")))
    assert (result.added["facts"], result.present["facts"]) == (1, 1)
    (fact,) = memory.get_graph().facts
    assert fact.description == "as a cache"
    seq = memory.forget(relation_id=fact.id).seq
    result = memory.import_(saved(CLEAN.replace("redis,,", "redis,as a queue,")))
    assert (result.seq, remarks(result.skipped)) == (seq, {FORGOTTEN: ["line 4"]})


REFUSED = {
    "line 1 .* no column target": "source,relation,owner\na,b,c\n",
    "no kind of file .* header has source": "billing,uses,redis\n",
    "line 1 .* 2 columns are target": "source,relation,target,Target\na,b,c,d\n",
    "line 1 .* 'Type' and 'Label' could both be relation": "Source,Target,Type,Label\na,b,c,d\n",
    "line 1 .* 'to' and 'value' could both be target": "from,edge,to,value\na,b,c,4\n",
    "line 1 .* 'Type' holds only directions": "Source,Target,Type\na,b,Directed\n",
    "line 5 .* target is missing": CLEAN + "a,uses\n",
    "line 5 .* 8 cells and the header has 7": CLEAN + "a,uses,b,this, that,,,\n",
    "line 5 .* quote is not closed": CLEAN + 'a,uses,b,"oh\nc,uses,d\n',
    "line 5 .* spans lines": CLEAN + 'a,uses,"b\nc,uses,d"\n',
    "line 5 .* '依赖' cannot be made a relation; .* a to z": CLEAN + "a,依赖,b\n",
    "line 2 .* confidence is '80', .* 80%": CLEAN.replace("0.8", "80"),
    "line 2 .* swap them": CLEAN.replace("2025-06-03", "2020"),
    "line 2 .* still to come": "source,relation,target,occurred_at\na,b,c,2999\n",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_row_is_refused_by_its_line(memory, data_dir, cause):
    with pytest.raises(InvalidInput, match=cause):
        memory.import_(saved(REFUSED[cause]))
    assert not data_dir.exists()


@pytest.mark.parametrize("declared_first", [True, False])
@pytest.mark.parametrize("steps_per_commit", [1, 100])
def test_where_a_commit_ends_does_not_decide_which_term_holds(
    memory, monkeypatch, steps_per_commit, declared_first
):
    monkeypatch.setattr("mnemolog.commands.imports.plan.STEPS_PER_COMMIT", steps_per_commit)
    if declared_first:
        memory.declare_functional_relations(names=["waits"])
    rows = [["api", "waits", "30s", ""], ["api", "waits", "60s", "2025-03"]]
    memory.import_(saved(table(["source", "relation", "target", "valid_from"], rows)))
    memory.declare_functional_relations(names=["waits"])
    assert triples(memory.get_graph().facts) == ["api waits 30s"]
