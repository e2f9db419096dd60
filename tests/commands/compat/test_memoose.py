"""memoose's users move over unchanged, and leave its flaws behind."""

import json
import subprocess

import pytest

from mnemolog.commands import Memory, MnemologError
from mnemolog.commands.bootstrap import open_workspace
from mnemolog.mcp_server.tools import Tools
from support.facts import arguments_for, tell, triples
from support.prerequisites import shared

RDFS = "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . "
STEPS = "build:Procedure --leads_to--> ship:Procedure"


@pytest.fixture
def theirs():
    return json.loads(shared("peers/interfaces.json").read_text())["memoose"]


@pytest.fixture
def tools():
    return Tools(open_workspace(channel="mcp"))


def differences(arguments, schema, path):
    for name, argument in arguments.items():
        ours, where = schema["properties"].get(name), f"{path}.{name}"
        if ours is None:
            yield f"{where} is missing"
            continue
        # An empty default is left out of our schemas.
        if (ours["type"], ours.get("default")) != (argument["type"], default_of(argument)):
            yield f"{where} has another type or default"
        if name in schema.get("required", ()) and not argument["required"]:
            yield f"{where} is required"
        if not set(argument.get("handler_enum", ())) <= set(ours.get("enum", ())):
            yield f"{where} lacks a choice"
        if fields := argument.get("items", {}).get("fields"):
            yield from differences(fields, ours["items"], where)
    for name in set(schema.get("required", ())) - set(arguments):
        yield f"{path}.{name} is new and required"


def default_of(argument):
    return None if argument.get("default") in ("", []) else argument.get("default")


def test_every_tool_takes_memooses_arguments_with_its_defaults(theirs, tools):
    ours = {tool.name: tool.input_schema for tool in tools.listing()}
    assert len(theirs["tools"]) == 26
    found = [differences(tool["args"], ours[name], name) for name, tool in theirs["tools"].items()]
    # With no limit, recall still ranks ten of each kind, but keeps its reply short.
    assert [line for each in found for line in each] == ["recall.limit has another type or default"]


def use_every_tool(call):
    def state(fact, **details):
        return call("remember", **arguments_for(fact, **details))["relations"][0]["id"]

    call("add_entity_type", name="Service", description="Runs alone", parent="System")
    call("import_ontology", text=RDFS + "<#Bug> a rdfs:Class .")
    call("declare_functional_relations", names=["owned_by"])
    state("billing:Service --owned_by--> Ann:Person", valid_from="2024")
    state("billing --owned_by--> Bob:Person", valid_from="2025")
    redis = state("billing --stored_in--> Redis:Technology")
    kafka = state("billing --stored_in--> Kafka:Technology")
    state(STEPS, condition="tests pass", advice="tag it", pitfall="Fridays")
    twins = [{"name": name, "type": "System"} for name in ("auth service", "auth-service")]
    call("remember", entities=twins, source_text="Auth calls billing.", summary="Auth and billing")
    call("cross_connect", relations=[{"source": "billing", "name": "stored_in", "target": "Ann"}])
    call("mark_contradiction", first_relation_id=redis, second_relation_id=kafka, reason="one")
    hotspot = call("contradiction_candidates", entity_names=["billing"])["hotspots"][0]
    call("dismiss_candidate", key=hotspot["key"], reason="several are fine")
    call("supersede", old_relation_id=redis, new_relation_id=kafka, reason="moved")
    call("memify_candidates", kind="consolidate")
    bucket = call("memify_candidates", kind="stale_summaries")["candidates"][0]
    call("set_bucket_summary", bucket_id=bucket["bucket_id"], summary="All about billing")
    call("global_context")
    call("merge_entities", keep="auth service", drop="auth-service")

    session = {"session_id": call("session_start")["session_id"]}
    for step in ("build", "ship"):
        call("session_add_turn", **session, role="user", text=f"{step} billing", position=step)
    call("session_set_context", **session, section="rules", content="Never ship billing late")
    call("session_end", **session, outcome="succeeded")
    call("session_timeline", **session)
    lesson = {"title": "Ship early", "text": "Ship billing early", "applies_to": ["billing"]}
    call("publish_lessons", **session, lessons=[lesson])
    call("session_get", **session)
    call("session_start")
    call("guidance", procedure="build")

    for mode in ("hybrid", "summaries", "temporal", "rules", "session"):
        call("recall", query="billing in 2025" if mode == "temporal" else "billing", mode=mode)
    call("history", entity="billing")
    call("describe_ontology")
    call("list_datasets")
    call("forget", entity="Kafka")


def test_a_history_shows_every_key_of_memooses_results(theirs, tools):
    seen = set()

    def call(tool, **arguments):
        reply = tools.call(tool, arguments)
        assert not reply.is_error, reply.content[0].text
        result = json.loads(reply.content[0].text)
        for key, value in result.items():
            rows, outer = (value, f"{key}[]") if isinstance(value, list) else ([value], key)
            seen.add((tool, key))
            seen.update((tool, outer, k) for row in rows if isinstance(row, dict) for k in row)
        return result

    use_every_tool(call)
    listed = set()
    for name, tool in theirs["tools"].items():
        nested = tool["result"].get("nested_keys", {})
        listed |= {(name, key) for key in tool["result"]["keys"]}
        listed |= {(name, outer, key) for outer, keys in nested.items() for key in keys}
    assert sorted(listed - seen) == []


def test_an_error_over_mcp_is_not_a_success(theirs, tools):
    reply = tools.call("forget", {"entity": "nobody"})
    assert reply.is_error
    assert set(theirs["error_keys"]) <= set(json.loads(reply.content[0].text))


def test_a_transition_with_advice_alone_has_the_other_two_keys(memory):
    tell(memory, STEPS, advice="tag it")
    (row,) = memory.call("recall", {"query": "ship"})["facts"]
    assert (row["condition"], row["advice"], row["pitfall"]) == (None, "tag it", None)


def holding(memory, **when):
    return triples(memory.get_graph(**when).facts)


def owners(memory, *terms):
    memory.declare_functional_relations(names=["owned_by"])
    for name, since in terms:
        tell(memory, f"billing:System --owned_by--> {name}:Person", valid_from=since)


def test_a_subfolder_shares_its_projects_memory(tmp_path):
    root = tmp_path / "shop"
    (root / "src").mkdir(parents=True)
    subprocess.run(["git", "init", "--quiet", root], check=True)
    tell(Memory(project_dir=root), "a:System --uses--> b:System")
    assert holding(Memory(project_dir=root / "src")) == ["a uses b"]


def test_reading_a_mistyped_dataset_does_not_create_it(memory):
    memory.remember(source_text="kept", dataset="shop")
    memory.recall("kept", datasets=["shpo"])
    memory.maintain(dataset="shpo")
    assert memory.list_datasets().datasets == ["shop"]


def test_an_id_does_not_give_its_name_away(memory):
    ann = [{"name": "Ann", "type": "Person"}]
    assert len({memory.remember(entities=ann, dataset=d).entities[0].id for d in "ab"}) == 2


def test_another_type_does_not_win_silently(memory):
    memory.remember(entities=[{"name": "Go", "type": "Technology"}])
    again = memory.remember(entities=[{"name": "Go", "type": "Person"}])
    assert again.entities[0].type == "Technology"
    assert any("retype" in warning for warning in again.warnings)


def test_a_shorter_correction_replaces_a_description(memory):
    for text in ("a long account that is wrong", "right"):
        memory.remember(entities=[{"name": "a", "type": "System", "description": text}])
        tell(memory, "a --uses--> b:System", description=text)
    graph = memory.get_graph()
    assert {entity.name: entity.description for entity in graph.entities}["a"] == "right"
    assert [fact.description for fact in graph.facts] == ["right"]


def test_declaring_a_relation_functional_is_retroactive(memory):
    tell(memory, "billing:System --owned_by--> Ann:Person", valid_from="2024")
    tell(memory, "billing --owned_by--> Bob:Person", valid_from="2025")
    owners(memory)
    assert holding(memory) == ["billing owned_by Bob"]


def test_a_relation_can_be_functional_per_target(memory):
    memory.declare_functional_relations(names=["owns"], per="target")
    for fact in ("Ann:Person --owns--> a:System", "Ann --owns--> b:System"):
        tell(memory, fact)
    tell(memory, "Bob:Person --owns--> a")
    assert sorted(holding(memory)) == ["Ann owns b", "Bob owns a"]


def test_a_superseded_fact_ends_where_its_successor_starts(memory):
    owners(memory, ("Cy", "2025"), ("Ann", "2021"), ("Bob", "2023"))
    facts = memory.get_graph(include_superseded=True).facts
    ends = {fact.target: fact.held_until for fact in facts}
    assert ends == {"Ann": "2022", "Bob": "2024", "Cy": None}


def test_an_owner_who_returns_keeps_her_first_term(memory):
    owners(memory, ("Ann", "2021"), ("Bob", "2023"), ("Ann", "2025"))
    held = [holding(memory, valid_at=year) for year in ("2022", "2024", "2026")]
    assert held == [[f"billing owned_by {name}"] for name in ("Ann", "Bob", "Ann")]


def test_a_fact_dated_2031_is_not_current_today(memory):
    owners(memory, ("Ann", "2021"), ("Bob", "2031"))
    assert holding(memory) == ["billing owned_by Ann"]
    assert holding(memory, valid_at="2032") == ["billing owned_by Bob"]


def test_last_spring_is_refused_as_a_date(memory):
    with pytest.raises(MnemologError, match="last spring"):
        owners(memory, ("Ann", "2021"), ("Bob", "last spring"))
    assert holding(memory) == ["billing owned_by Ann"]


def test_an_expired_fact_is_hidden(memory):
    tell(memory, "billing:System --uses--> Redis:Technology", valid_to="2024")
    assert memory.recall("Redis").facts == []
    assert len(memory.recall("Redis", valid_at="2023").facts) == 1


def test_a_many_valued_relation_stops_being_a_hotspot_once_dismissed(memory):
    tell(memory, "a:System --runs_on--> b:System")
    (hotspot,) = memory.remember(**arguments_for("a --runs_on--> c:System")).hotspots
    memory.dismiss_candidate(key=hotspot.key, reason="it runs on many")
    assert memory.remember(**arguments_for("a --runs_on--> d:System")).hotspots == []
    assert memory.maintain().hotspots == []


def test_a_dismissal_needs_more_than_a_colon(memory):
    with pytest.raises(MnemologError, match="not a candidate's key"):
        memory.dismiss_candidate(key="any:thing", reason="no")


@pytest.fixture
def merged(memory):
    """The id of a fact that was stated about the dropped name."""
    tell(memory, "auth:System --uses--> Redis:Technology")
    moved = tell(memory, "login:System --uses--> Redis")
    memory.merge_entities(keep="auth", drop="login")
    return moved


def test_a_merge_does_not_double_equal_facts(memory, merged):
    assert holding(memory) == ["auth uses Redis"]


def test_after_a_merge_a_moved_facts_id_means_the_one_fact(memory, merged):
    memory.forget(relation_id=merged)
    assert holding(memory) == []


def test_a_merged_name_stays_as_an_alias(memory, merged):
    tell(memory, "login --uses--> Kafka:Technology")
    tell(memory, "login:System --uses--> Kafka")
    assert sorted(holding(memory)) == ["auth uses Kafka", "auth uses Redis"]


def test_a_merge_checks_functional_relations_again(memory):
    owners(memory, ("Ann", "2021"))
    tell(memory, "invoicing:System --owned_by--> Bob:Person", valid_from="2023")
    memory.merge_entities(keep="billing", drop="invoicing")
    assert holding(memory) == ["billing owned_by Bob"]


def test_the_text_behind_a_forgotten_entity_is_not_recalled(memory):
    tell(memory, "Ann:Person --works_at--> Acme:Organization", source_text="Ann joined Acme")
    assert memory.recall("joined").chunks
    memory.forget(entity="Ann")
    assert "Ann" not in json.dumps(memory.call("recall", {"query": "joined Acme"}))


def test_a_forgotten_lesson_is_not_served_at_session_start(memory):
    memory.publish_lessons(lessons=[{"title": "Ship early", "text": "Before noon"}])
    assert memory.session_start().recent_lessons
    memory.forget(entity="Ship early")
    assert memory.session_start().recent_lessons == []


def test_a_query_is_not_written_down(memory, tmp_path):
    memory.remember(source_text="Deploys are on Fridays")
    assert memory.recall("deploys zanzibar").chunks
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert any(b"Fridays" in path.read_bytes() for path in files)
    assert not any(b"zanzibar" in path.read_bytes() for path in files)


def test_nonsense_recalls_nothing(semantic_memory):
    tell(semantic_memory, "billing:System --uses--> Redis:Technology", source_text="It is a cache")
    assert semantic_memory.recall("billing").facts
    found = semantic_memory.recall("xqzv wplk")
    assert (found.entities, found.facts, found.chunks) == ([], [], [])


def test_a_first_mention_counts_once(memory):
    tell(memory, "a:System --uses--> b:System")
    assert [entity.mentions for entity in memory.get_graph().entities] == [1, 1]


def test_a_quoted_phrase_finds_a_fact(memory):
    tell(memory, "a:System --uses--> b:System", description="for session tokens")
    found = memory.recall('"session tokens"')
    assert (found.mode, triples(found.facts)) == ("lexical", ["a uses b"])


def test_a_year_finds_what_held_in_it_and_not_only_what_started(memory):
    owners(memory, ("Ann", "2021"), ("Bob", "2025"))
    assert triples(memory.recall("who owned billing in 2023").facts) == ["billing owned_by Ann"]


def test_feedback_reaches_a_name_with_spaces(memory):
    tell(memory, "auth service:System --uses--> old cache:System")
    feedback = {"session_id": "s", "section": "feedback", "content": "+auth service -old cache"}
    assert memory.session_set_context(**feedback).weights == {
        "auth service": 1.25,
        "old cache": 0.75,
    }


def test_ending_a_session_twice_counts_once(memory):
    tell(memory, STEPS)
    for step in ("build", "ship"):
        memory.session_add_turn(session_id="s", role="user", text=step, position=step)
    for _ in range(2):
        memory.session_end(session_id="s", outcome="succeeded")
    (transition,) = memory.call("guidance", {"procedure": "build"})["transitions"]
    assert transition["outcomes"] == {"succeeded": 1, "failed": 0, "abandoned": 0}


def test_a_runtime_error_is_no_date_and_a_statement_no_procedure(memory):
    text = RDFS + "<#RuntimeError> a rdfs:Class . <#Statement> a rdfs:Class ."
    landed = {type.name: type.basic_type for type in memory.import_ontology(text=text).types_added}
    assert landed == {"RuntimeError": "Issue", "Statement": "Concept"}


def test_a_full_stop_in_a_turtle_comment_does_not_cut_the_class_short(memory):
    text = RDFS + '<#Intern> rdfs:comment "New. Keen." ; rdfs:subClassOf <#Person> .'
    memory.import_ontology(text=text)
    intern = memory.describe_ontology().entity_types[-1]
    assert (intern.description, intern.parent) == ("New. Keen.", "Person")
