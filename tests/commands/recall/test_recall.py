"""What recall returns: by mode, by clock, by dataset and by leg."""

import pytest

from mnemolog.commands.recall.modes import route
from support.facts import arguments_for, tell, triples


@pytest.fixture
def owners(memory):
    memory.declare_functional_relations(names=["owned_by"])
    tell(
        memory,
        "billing:System --owned_by--> Ines:Person",
        valid_from="2024-01",
        source_text="Ines runs billing.",
    )
    tell(memory, "billing --owned_by--> Tomas:Person", valid_from="2025")
    tell(memory, "billing --owned_by--> Mara:Person", valid_from="2026-03")
    return memory


def targets(result):
    return [row.target for row in result.facts]


@pytest.mark.parametrize(
    ("query", "mode"),
    [
        ("billing owner", "hybrid"),
        ('"when should we"', "lexical"),
        ("the exact error", "lexical"),
        ("what conventions apply", "rules"),
        ("what is this repo about", "summaries"),
        ("why Redis", "facts"),
        ("how does auth relate to billing", "neighbourhood"),
        ("what depends on Redis", "neighbourhood"),
        ("owners between 2020 and 2024", "temporal"),
        ("whenever a ruler reported", "hybrid"),
        ("why, and when", "facts"),
    ],
)
def test_the_wording_picks_the_mode(query, mode):
    assert route(query).suggested == mode


def test_the_route_says_how_clear_the_choice_was():
    found = route("why should we")
    assert (found.suggested, found.confidence, found.runner_up) == ("rules", 0.667, "facts")


def test_by_default_only_what_holds_now_is_returned(owners):
    tell(owners, "billing --uses--> Redis:Technology", valid_to="2025")
    tell(owners, "billing --uses--> Kafka:Technology", valid_from="2031")
    assert targets(owners.recall("billing")) == ["Mara"]
    every = owners.recall("billing", include_superseded=True).facts
    assert {row.target: row.status for row in every} == {
        "Ines": "superseded",
        "Tomas": "superseded",
        "Mara": "current",
        "Redis": "expired",
        "Kafka": "future",
    }


def test_valid_at_and_as_of_are_separate_clocks(owners):
    assert targets(owners.recall("billing owner", valid_at="2024-06")) == ["Ines"]
    assert sorted(targets(owners.recall("billing owner", valid_at="2026"))) == ["Mara", "Tomas"]
    assert targets(owners.recall("billing owner", as_of="@6")) == ["Ines"]
    assert targets(owners.recall("billing owner", as_of="@6", valid_at="2023")) == []


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("who owned billing in 2025", ["Tomas"]),
        ("who owned billing on 3 June 2024", ["Ines"]),
        ("who owned billing on 25/12/2025?", ["Tomas"]),
        ("who owned billing on 12/25/2024", ["Ines"]),
        ("who owned billing on 03.02.2026", ["Tomas"]),
        ("who owned billing as of 2025", ["Tomas"]),
        ("billing owner of 2025", ["Tomas"]),
        ("who owned billing before 2025", ["Ines"]),
        ("who owned billing last year", ["Tomas"]),
        ("who owned billing in 2019", []),
        ("history of billing", ["Ines", "Tomas", "Mara"]),
    ],
)
def test_a_date_in_the_query_finds_the_term_that_held_then(owners, query, expected):
    assert targets(owners.recall(query)) == expected


def test_a_number_that_only_looks_like_a_year_hides_nothing(memory):
    tell(memory, "nfs:System --listens_on--> port 2049:Concept", valid_from="2026")
    assert targets(memory.recall("nfs port 2049")) == ["port 2049"]


@pytest.mark.parametrize(
    "query", ["timeout of 2000 ms", '"timeout of 2000"', "timeout set to 2000", "timeout in 2000ms"]
)
def test_a_quantity_is_no_year(memory, query):
    fact = "gateway:System --waits_for--> upstream:System"
    tell(memory, fact, description="timeout of 2000 ms", valid_from="2025-03")
    assert targets(memory.recall(query)) == ["upstream"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("who owns billing after a merge", ["Mara"]),
        ("how is billing owned during an outage", ["Mara"]),
        ("when billing fails, who do I call", ["Mara"]),
        ("a payment failed after the deploy, who owns billing", ["Mara"]),
        ("who took over billing after Ines", ["Ines", "Tomas", "Mara"]),
        ("do you know who owned billing before Mara", ["Ines", "Tomas", "Mara"]),
        ("who owns billing, and who owned it before", ["Ines", "Tomas", "Mara"]),
        ("billing owner before Mara", ["Ines", "Tomas", "Mara"]),
        ("who owned billing before Mara", ["Ines", "Tomas", "Mara"]),
        ("when did billing change hands", ["Ines", "Tomas", "Mara"]),
    ],
)
def test_only_a_question_about_other_times_gets_terms_that_have_ended(owners, query, expected):
    assert targets(owners.recall(query)) == expected
    assert targets(owners.recall(query, mode="temporal")) == ["Ines", "Tomas", "Mara"]


@pytest.mark.parametrize("query", ["who was the previous billing owner", "who used to own billing"])
def test_a_word_for_earlier_times_brings_the_terms_that_have_ended(owners, query):
    assert sorted(targets(owners.recall(query))) == ["Ines", "Mara", "Tomas"]
    assert targets(owners.recall("what is used to run billing")) == ["Mara"]


def test_the_current_term_is_found_behind_many_old_ones(memory):
    memory.declare_functional_relations(names=["deployed_as"])
    terms = [
        arguments_for(f"api:System --deployed_as--> v{n}:Event", valid_from=str(1900 + n))
        for n in range(120)
    ]
    memory.remember(**{key: [item for term in terms for item in term[key]] for key in terms[0]})
    assert targets(memory.recall("deployed")) == ["v119"]


def test_text_behind_a_superseded_fact_is_flagged_stale(owners):
    assert [row.stale for row in owners.recall("Ines runs").chunks] == [True]
    assert [row.stale for row in owners.recall("Ines runs", valid_at="2024-06").chunks] == [False]


def test_each_mode_returns_its_own_lists(owners):
    owners.remember(source_text="Invoices are sent by billing each night.", summary="Nightly run")
    owners.session_add_turn(session_id="s", role="user", text="billing is slow")
    lists = ("entities", "facts", "chunks", "session_turns", "summaries")

    def filled(mode):
        result = owners.recall("billing", mode=mode)
        assert result.mode == mode
        return {name for name in lists if getattr(result, name)}

    usual = {"entities", "facts", "chunks", "session_turns"}
    assert all(filled(mode) == usual for mode in ("hybrid", "lexical", "temporal", "rules"))
    assert filled("facts") == usual - {"entities"}
    assert filled("summaries") == usual - {"facts"} | {"summaries"}
    assert filled("session") == {"session_turns"}
    assert owners.recall("Mara", mode="session").mode == "hybrid"


def test_neighbourhood_follows_as_many_hops_as_asked(memory):
    chain = [
        "web:System --calls--> api:System",
        "api --calls--> db:System",
        "db --calls--> disk:System",
    ]
    memory.remember(**arguments_for(*chain))
    reached = [targets(memory.recall("web", mode="neighbourhood", hops=n)) for n in (1, 2, 3)]
    assert reached == [["api"], ["api", "db"], ["api", "db", "disk"]]
    assert [row.name for row in memory.recall("web", mode="neighbourhood").entities] == [
        "web",
        "api",
    ]


def test_a_phrase_finds_a_fact(memory):
    tell(memory, "auth:System --uses--> Redis:Technology", description="holds the session tokens")
    assert triples(memory.recall('"session tokens"').facts) == ["auth uses Redis"]


def test_a_fact_is_found_by_the_name_that_its_endpoint_was_merged_into(memory):
    tell(memory, "auth:System --uses--> pg:Technology")
    before = memory.remember(entities=[{"name": "PostgreSQL", "type": "Technology"}]).seq
    memory.merge_entities(keep="PostgreSQL", drop="pg")
    assert triples(memory.recall("PostgreSQL", mode="lexical").facts) == ["auth uses PostgreSQL"]
    assert triples(memory.recall("pg").facts) == ["auth uses PostgreSQL"]
    assert memory.recall("PostgreSQL", as_of=f"@{before}").facts == []


def test_the_answer_next_to_a_matching_turn_is_returned_with_who_said_it_and_when(memory):
    memory.session_add_turn(session_id="s", role="user", text="Which queue do we use?")
    said = {"speaker": "Mara", "occurred_at": "2025-06-03T10:00"}
    answer = memory.session_add_turn(session_id="s", role="assistant", text="Kafka.", **said)
    memory.session_add_turn(session_id="other", role="user", text="Hello")
    [_, row] = memory.recall("queue").session_turns
    assert (row.session_id, row.turn_id, row.speaker) == ("s", answer.turn_id, "Mara")
    assert row.occurred_at == "2025-06-03T10:00Z"


def test_user_is_read_too_and_keeps_its_share(memory):
    for number in range(12):
        memory.remember(source_text=f"tabs tabs {number}")
    memory.remember(source_text="I like tabs in every language that I write.", dataset="user")
    assert [row.dataset for row in memory.recall("tabs").chunks].count("user") == 1
    assert len(memory.recall("tabs").chunks) == 10
    assert "user" not in {row.dataset for row in memory.recall("tabs", include_user=False).chunks}


def test_other_datasets_are_read_at_the_time_of_the_commit_named(memory):
    memory.remember(source_text="tabs early", dataset="user")
    seq = memory.remember(source_text="spaces").seq
    memory.remember(source_text="tabs late", dataset="user")
    result = memory.recall("tabs", as_of=f"@{seq}")
    assert (result.seq, [row.text for row in result.chunks]) == (seq, ["tabs early"])


def test_a_paraphrase_is_found_by_meaning_and_explain_adds_up(semantic_memory):
    tell(semantic_memory, "auth:System --uses--> Redis:Technology", description="caches logins")
    semantic_memory.remember(source_text="The automobile would not start this morning.")
    semantic_memory.remember(source_text="Invoices are rounded to two decimals.")
    [row] = semantic_memory.recall("car engine trouble", explain=True).chunks
    assert "automobile" in row.text
    assert row.explain["text"] == 0 < row.explain["vector"]
    [fact] = semantic_memory.recall("what does auth use", explain=True).facts
    assert min(fact.explain[leg] for leg in ("text", "vector", "graph")) > 0
    assert sum(fact.explain.values()) == pytest.approx(fact.score)


def test_nonsense_finds_nothing(semantic_memory):
    tell(
        semantic_memory, "auth:System --uses--> Redis:Technology", source_text="Logins are cached."
    )
    result = semantic_memory.recall("best recipe for banana bread")
    assert (result.entities, result.facts, result.chunks) == ([], [], [])


def test_an_identifier_is_found_however_much_else_the_query_says(semantic_memory):
    semantic_memory.remember(source_text="Reverted 9fceb02d, which dropped the index.")
    query = "my cousin wants a recipe for banana bread with walnuts and cinnamon, she mentioned"
    assert semantic_memory.recall(query).chunks == []
    assert len(semantic_memory.recall(f"{query} 9fceb02d").chunks) == 1


def test_the_second_hop_of_a_question_is_found_through_the_graph(semantic_memory):
    facts = [f"svc{n}:System --written_in--> lang{n}:Technology" for n in range(30)]
    semantic_memory.remember(**arguments_for(*facts, "PdfRenderer:Component --part_of--> svc7"))
    query = "what language is the service with PdfRenderer written in"
    found = semantic_memory.recall(query, limit=2, explain=True).facts
    assert set(triples(found)) == {"PdfRenderer part_of svc7", "svc7 written_in lang7"}
    assert all(row.explain["graph"] > 0 for row in found)
    assert "svc7 written_in lang7" not in triples(
        semantic_memory.recall(query, limit=2, hops=0).facts
    )


def test_text_in_a_script_that_the_model_lacks_is_matched_by_words_alone(semantic_memory):
    for text in ("数据库连接池耗尽", "周五禁止部署"):
        semantic_memory.remember(source_text=text)
    assert [row.text for row in semantic_memory.recall("禁止部署").chunks] == ["周五禁止部署"]


def test_a_script_that_the_model_only_spells_out_is_matched_by_words_alone(semantic_memory):
    semantic_memory.remember(source_text="Релизы выходят по вторникам.")
    assert semantic_memory.recall("какая завтра погода").chunks == []
    assert len(semantic_memory.recall("когда выходят релизы").chunks) == 1
