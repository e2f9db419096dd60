"""`erase`: what goes, what stays, and that the bytes are in no file afterwards."""

import threading
from pathlib import Path

import pytest

from mnemolog.cli.hooks.failures import note_failure
from mnemolog.commands import Memory
from mnemolog.commands.erasure import erase
from mnemolog.commands.execution.catalog import PROFILES
from mnemolog.ledger.errors import InvalidInput, ModelUnavailable, NotFound
from mnemolog.ledger.events import ERASED
from mnemolog.ledger.record import Stored
from mnemolog.projections.embedding.models import Models
from mnemolog.projections.vectors.cache import key_of
from support.agent_logs import claude_records, claude_session, write_lines
from support.bulk_model import WordEmbedder, memory_with
from support.cli import mnemolog, output_of, spawned
from support.facts import tell
from support.ledgers import dataset_of, erased, files_in, live_a_little, records_of, rewrite
from support.traces import traces

SECRET = "zq7hunter2x"


def triples(result):
    return {(row.source, row.relation, row.target) for row in result.facts}


def turn_vectors(memory, text):
    cache = dataset_of(memory).indexes.vectors().projection.cache
    [slot], mapped = cache.slots([("turn", text)]), cache.mapped()
    signs = mapped.signs.rows[slice(*mapped.signs.bounds[slot : slot + 2])]
    assert len(signs)
    return mapped.matrices["turn"][slot].tobytes(), signs.tobytes()


def spill(memory):
    """The secret in every kind of place, in several spellings, and indexed."""
    tell(memory, "billing:System --uses--> mysql:Technology", description=f"opened by {SECRET}")
    tell(memory, "billing --owned_by--> Ines:Person", evidence=f"https://x/?k={SECRET.upper()}")
    tell(memory, f"billing --reads--> {SECRET.title()}:Concept")
    memory.remember(source_text=f"log in with {SECRET}. " + "Then wait. " * 2_000)
    memory.remember(source_text="billing deploys on Friday", metadata={"key": SECRET})
    memory.remember(entities=[{"name": "Ines", "observations": [f"knows {SECRET}", "likes tea"]}])
    memory.session_add_turn(session_id="s", role="user", text=f"try {SECRET}")
    memory.session_add_turn(session_id="s", role="user", text="the tea is cold")
    memory.session_set_context(session_id="s", section="rules", content=f"never say {SECRET}")
    memory.remember(source_text=f"mine is {SECRET}", dataset="user")
    claude_session(Path.home(), "chat", [("user", f"use {SECRET}"), ("assistant", "tea it is")])
    memory.reindex()
    assert memory.recall(SECRET, max_bytes=600).continuation


def test_without_yes_it_shows_what_would_go_and_changes_nothing(memory, data_dir):
    spill(memory)
    before = files_in(data_dir)
    preview = memory.erase(text=SECRET)
    assert (preview.erased, preview.field_count) == (False, 10)
    assert {each.dataset for each in preview.datasets} == set(memory.list_datasets().datasets)
    assert all(SECRET in row.excerpt.lower() for each in preview.datasets for row in each.fields)
    assert {p: c for p, c in files_in(data_dir).items() if "locks" not in p.parts} == {
        p: c for p, c in before.items() if "locks" not in p.parts
    }


def test_the_bytes_are_in_no_file_and_the_rest_is_intact(semantic_memory, data_dir):
    memory = semantic_memory
    spill(memory)
    memory.reindex(semantic=True)
    memory.session_add_turn(session_id="s", role="user", text=f"not embedded yet: {SECRET}")
    memory.index()
    heads = {name: memory.verify(dataset=name).head for name in memory.list_datasets().datasets}
    tea = turn_vectors(memory, "the tea is cold")
    places = " ".join(traces(data_dir, SECRET))
    for place in ("transcripts/ledger", "graph.v", "sessions.v", "fulltext.v", "continuations"):
        assert place in places

    result = memory.erase(text=SECRET, yes=True)

    assert result.erased and SECRET not in str(result).lower()
    assert traces(data_dir, SECRET) == []
    assert all(memory.verify(dataset=name, head=head).ok for name, head in heads.items())
    assert memory.index().embedded == 2  # the facts that lost a description and a name
    assert triples(memory.get_graph()) == {
        ("billing", "uses", "mysql"),
        ("billing", "owned_by", "Ines"),
    }
    [ines] = memory.recall("Ines", mode="lexical").entities
    assert [row.text for row in ines.observations] == ["likes tea"]
    assert memory.recall("when does billing deploy").chunks[0].text == "billing deploys on Friday"
    assert memory.recall("cold tea").session_turns[0].text == "the tea is cold"
    assert turn_vectors(memory, "the tea is cold") == tea
    assert memory.session_start().standing_context == []
    assert [hit.role for hit in memory.search_sessions("tea").hits] == ["assistant"]
    assert traces(data_dir, SECRET) == []


def test_its_vector_goes_from_every_models_cache(data_dir):
    embedders = WordEmbedder(), WordEmbedder()
    embedders[1].name = "test/other"
    for embedder in embedders:
        memory = memory_with(embedder)
        for text in (f"key {SECRET}", "tea"):
            memory.remember(source_text=text)
        memory.rebuild(model=embedder.name)

    def copies(text):
        vector, key = embedders[0].embed_query(text).vector.tobytes(), key_of("chunk", text)
        return sum(
            (vector in content) + (key in content) for content in files_in(data_dir).values()
        )

    assert copies(f"key {SECRET}") == 4
    Memory().erase(text=SECRET, yes=True)  # with no model at hand
    assert (copies(f"key {SECRET}"), copies("tea")) == (0, 4)


def test_an_embedding_under_way_does_not_reach_the_new_cache(data_dir):
    embedder = WordEmbedder()
    memory, embed = memory_with(embedder), embedder.embed
    memory.remember(source_text=f"key {SECRET}")

    def slowly(texts):
        if f"key {SECRET}" in texts:
            assert spawned(f"erase --text {SECRET} --yes").code == 0
        return embed(texts)

    embedder.embed = slowly
    memory.index()
    vector = embedder.embed_query(f"key {SECRET}").vector.tobytes()
    assert embedder.embedded == [f"key {SECRET}"]
    assert not any(vector in content for content in files_in(data_dir).values())


READS = {
    "get_graph": {"include_superseded": True},
    "replay": {"include_superseded": True},
    "log": {"limit": 1000},
    "history": {"limit": 1000},
    "recall": {"query": "who owns it, in Oslo, on Friday?", "include_superseded": True},
    "list_sessions": {},
}


@pytest.mark.parametrize(
    "choice", [{"text": "BILLING"}, {"entity": "Billing"}, {"whole_dataset": 1}]
)
def test_no_read_at_any_point_shows_it(memory, data_dir, choice):
    live_a_little(memory)
    head = memory.verify().head
    seq = memory.erase(**choice, yes=True).seq
    assert traces(data_dir, "billing") == [] and memory.verify(head=head).ok
    for last in {record.envelope.last for record in records_of(memory)}:
        for tool, arguments in READS.items():
            assert "billing" not in str(memory.call(tool, arguments | {"as_of": f"@{last}"}))
    for tool in ("maintain", "global_context", "describe_ontology", "session_start"):
        assert "billing" not in str(memory.call(tool))
    assert "billing" not in str(memory.diff(start="@1", end=f"@{seq}"))
    assert ERASED not in [row.name for row in memory.get_graph().entities]
    assert memory.replay().facts == memory.get_graph().facts
    live_a_little(memory)  # and all of it can be said again


def test_an_entity_goes_with_its_aliases_its_facts_and_each_mention(memory, data_dir):
    tell(memory, "billing:System --owned_by--> Ines:Person", description="on sick leave")
    tell(memory, "imartin:Person --lives_in--> Oslo:Place", source_text="moved after the divorce")
    memory.merge_entities(keep="Ines", drop="imartin")
    memory.forget(relation_id=tell(memory, "Ines --earns--> salary:Concept", evidence="payslip"))
    tell(memory, "billing --uses--> mysql:Technology", description="as IMartin chose")
    memory.remember(source_text="the business has guidelines")
    memory.set_bucket_summary(bucket_id="bucket:System:0", summary="its owner is unwell")

    memory.erase(entity="ines", yes=True)

    for text in ("imartin", "sick leave", "divorce", "payslip", "unwell"):
        assert traces(data_dir, text) == []
    assert triples(memory.get_graph()) == {("billing", "uses", "mysql")}
    assert [row.text for row in memory.recall("business").chunks] == ["the business has guidelines"]
    with pytest.raises(NotFound, match="erased already"):
        memory.erase(entity="Ines")


def test_a_session_that_loses_only_its_id_can_still_be_read_and_forgotten(memory):
    memory.session_add_turn(session_id="acme-migration", role="user", text="Ran the script")
    memory.erase(text="acme", yes=True)
    [turn] = memory.recall("script").session_turns
    assert turn.session_id.startswith("erased-")
    assert memory.forget(session_id=turn.session_id).deleted
    assert memory.recall("script").session_turns == []


def test_a_session_goes_with_its_transcript_and_what_was_learned_stays(memory, data_dir):
    for session in ("mondaychat", "other"):
        memory.session_add_turn(session_id=session, role="user", text=f"{session}words")
        claude_session(Path.home(), session, [("user", f"{session}talk")])
    claude_session(Path.home(), "mondaychat", [("user", "subagenttalk")], agent="a1")
    memory.session_set_context(session_id="mondaychat", section="rules", content="secretrule")
    memory.publish_lessons(session_id="mondaychat", lessons=[{"title": "Retry", "text": "twice"}])
    memory.reindex()

    assert len(memory.erase(session_id="mondaychat", yes=True).datasets) == 2

    for text in ("mondaychat", "secretrule", "subagenttalk"):
        assert traces(data_dir, text) == []
    assert [row.id for row in memory.list_sessions().sessions] == ["other"]
    assert [row.text for row in memory.session_start().recent_lessons] == ["twice"]
    claude_session(Path.home(), "mondaychat", [("user", "mondaychattalk"), ("user", "goes on")])
    claude_session(Path.home(), "mondaychat", [("user", "a later subagent")], agent="a2")
    assert memory.reindex().messages == 0
    assert [row.session_id for row in memory.list_recent_sessions().sessions] == ["other"]


@pytest.mark.parametrize("choice", [{"text": SECRET}, {"whole_dataset": True}])
def test_erased_transcript_text_is_not_synced_back_in(memory, data_dir, choice):
    steps = [("user", f"use {SECRET}"), ("result", f"{SECRET} accepted"), ("user", "thanks")]
    title = [{"type": "ai-title", "aiTitle": f"About {SECRET}"}]
    log = claude_session(Path.home(), "chat", steps[:1])
    write_lines(log, title, "a")
    memory.reindex()
    write_lines(log, claude_records("chat", steps)[1:2], "a")  # not synced yet

    memory.erase(**choice, dataset="transcripts", yes=True)
    write_lines(log, claude_records("chat", steps)[2:] + title, "a")
    log.rename(log.with_name("moved.jsonl"))

    assert memory.reindex().messages == ("text" in choice)
    assert traces(data_dir, SECRET) == []


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        ("STRASSE 5", "straße 5"),
        ("pass  word\nhere", "Pass word here"),
        ("cafe\u0301s", "CAFÉ"),
        ("cafe\u0301s", "cafe"),
        ("密码是八七六", "八七六"),
        ('a "b\\c" d', '"B\\c"'),
        ("1+1=(2)", "+1=("),
    ],
)
def test_other_spellings_are_found_in_texts_and_in_metadata(memory, stored, asked):
    memory.remember(source_text=stored)
    memory.remember(source_text="another", metadata={"held": " ".join(stored.split())})
    [found] = memory.erase(text=asked).datasets
    assert [row.field for row in found.fields] == ["text", "metadata"]


def test_the_receipt_says_who_when_and_which_fields(memory):
    tell(memory, "a:System --uses--> b:System", description=SECRET)
    receipt = memory.erase(text=SECRET, yes=True).datasets[0].receipt
    [row] = memory.log(limit=1).events
    assert (row.seq, row.action, row.text) == (receipt, "erase", "1 field, chosen by text; @4")
    assert row.payload == {"chosen_by": "text", "seqs": (4,), "slots": (0,)}
    assert row.actor and row.at
    with pytest.raises(InvalidInput, match="erasure cannot be undone"):
        memory.undo(seq=receipt)
    again = memory.erase(text=SECRET, yes=True)
    assert (again.erased, again.seq) == (False, receipt)


def test_a_long_receipt_is_split(memory, data_dir, monkeypatch):
    monkeypatch.setattr("mnemolog.commands.erasure.fields.RECEIPT_FIELDS_MAX", 2)
    memory.remember(
        entities=[{"name": f"e{n}", "type": "System", "description": SECRET} for n in "12345"]
    )
    assert memory.erase(text=SECRET, yes=True).seq == 6 + 3
    assert traces(data_dir, SECRET) == [] and memory.verify().ok


def test_what_is_written_during_the_search_goes_too(memory, data_dir, monkeypatch):
    memory.remember(source_text=f"first {SECRET}")
    monkeypatch.setattr(erase, "_check_room", lambda _: memory.remember(source_text=SECRET))
    memory.erase(text=SECRET, yes=True)
    assert traces(data_dir, SECRET) == []


def test_verify_names_a_blank_with_no_receipt_and_a_text_that_came_back(memory):
    for text in (SECRET, "tea"):
        memory.remember(source_text=text)
    with dataset_of(memory).store.read_log() as log:
        original = log.stored(2)
    memory.erase(text=SECRET, yes=True)
    rewrite(memory, 3, erased)
    assert "event 3 has a field that was blanked with no receipt" in memory.verify().problem
    rewrite(memory, 2, lambda stored: Stored(stored.envelope, original.texts, stored.hash))
    assert "event 2 holds a text that a receipt says was erased" in memory.verify().problem


def test_an_unfinished_erasure_is_finished_by_a_call_to_any_dataset(memory, data_dir, monkeypatch):
    spill(memory)
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr("mnemolog.commands.erasure.purge._replace_log", lambda *_: 1 / 0)
        memory.erase(text=SECRET, yes=True)
    assert traces(data_dir, SECRET)
    Memory().get_graph(dataset="elsewhere")
    assert traces(data_dir, SECRET) == []


def test_readers_and_writers_carry_on_and_nothing_of_theirs_is_lost(data_dir):
    memory, stop, written, failures = memory_with(WordEmbedder()), threading.Event(), [], []

    def work():
        while not stop.is_set():
            try:
                written.append(memory.remember(source_text=f"note {len(written)}").note_id)
                assert memory.recall(f"note {len(written) - 1}").chunks
            except Exception as error:
                failures.append(error)

    thread = threading.Thread(target=work)
    thread.start()
    try:
        for number in range(3):
            Memory().remember(source_text=f"{number} {SECRET}")
            assert spawned(f"erase --text {SECRET} --yes").code == 0
    finally:
        stop.set()
        thread.join()
    assert failures == [] and memory.verify().ok and traces(data_dir, SECRET) == []
    assert set(written) <= {record.event.id for record in records_of(memory)}


def test_naming_a_dataset_leaves_the_others_and_says_so(memory):
    spill(memory)
    result = memory.erase(text=SECRET, dataset="user", yes=True)
    assert [each.dataset for each in result.datasets] == ["user"]
    assert "were not searched" in result.warnings[0] and "transcripts" in result.warnings[0]
    assert memory.recall(SECRET).chunks
    assert any("name, project path" in each for each in memory.erase(text="project").warnings)


def test_an_entity_or_a_session_says_where_it_was_not_looked_for(memory):
    spill(memory)
    assert "not searched: transcripts, user;" in memory.erase(entity="Ines").warnings[0]
    assert "not searched: user;" in memory.erase(session_id="s").warnings[0]
    assert memory.erase(whole_dataset=True).warnings == []


def test_a_damaged_dataset_that_was_moved_aside_is_named(memory, data_dir):
    memory.remember(source_text=SECRET)
    (data_dir / "user.damaged-1").mkdir()
    assert "user.damaged-1" in memory.erase(text=SECRET, yes=True).warnings[0]


@pytest.mark.parametrize("stored", [True, False])
def test_the_last_failures_go_too(memory, data_dir, stored):
    memory.remember(source_text=SECRET if stored else "tea")
    note_failure("prompt", NotFound(f"there is no entity '{SECRET}'"))
    Models(data_dir)._endpoint_failure.note("m", ModelUnavailable(f"cannot embed {SECRET}"))
    assert {"hook-failure.json", "endpoint-failed"} <= set(traces(data_dir, SECRET))
    memory.erase(text=SECRET, yes=True)
    assert traces(data_dir, SECRET) == []


def test_logs_that_were_never_synced_are_left_alone_and_named(memory, data_dir):
    assert memory.erase(text=SECRET, yes=True).warnings == []
    claude_session(Path.home(), "chat", [("user", f"use {SECRET}")])
    [warning] = memory.erase(text=SECRET, yes=True).warnings
    assert "`mnemolog transcripts sync`" in warning and memory.list_datasets().datasets == []
    for choice in ({"session_id": "chat"}, {"text": SECRET, "dataset": "transcripts"}):
        with pytest.raises(NotFound, match="`mnemolog transcripts sync`"):
            memory.erase(**choice, yes=True)
    memory.exclude_transcripts(add=["claude"])
    assert memory.erase(text=SECRET).warnings == []
    memory.exclude_transcripts(remove=["claude"])

    memory.reindex()
    assert memory.erase(text=SECRET, yes=True).warnings == []
    assert memory.search_sessions(SECRET).hits == traces(data_dir, SECRET) == []


@pytest.mark.parametrize("choice", [{"session_id": "chat"}, {"whole_dataset": True}])
def test_an_erased_conversation_is_synced_no_further_and_the_reply_says_so(memory, choice):
    claude_session(Path.home(), "chat", [("user", "one")])
    memory.reindex()
    for yes in (False, True):
        [warning] = memory.erase(**choice, dataset="transcripts", yes=yes).warnings
        assert "even if it goes on" in warning
    claude_session(Path.home(), "chat", [("user", "one"), ("user", "two")])
    claude_session(Path.home(), "chat", [("user", "three")], agent="a1")
    claude_session(Path.home(), "new", [("user", "four")])
    assert [hit.session_id for hit in memory.search_sessions("one two three four").hits] == ["new"]


def test_it_is_refused_when_the_copy_would_not_fit(memory, monkeypatch):
    seq = memory.remember(source_text=SECRET).seq
    monkeypatch.setattr("shutil.disk_usage", lambda _: type("Usage", (), {"free": 0}))
    assert "Nothing has been erased" in mnemolog(f"erase --text {SECRET} --yes").err
    assert memory.verify().seq == seq


def test_the_verb_and_its_mistakes(data_dir):
    output_of("remember --text", f"the key is {SECRET}")
    assert f"note_written.text: the key is {SECRET}" in output_of(f"erase --text {SECRET}")
    assert "Erased 1 field of 1 event" in output_of("erase --text - --yes", stdin=f"{SECRET}\n")
    assert "nothing to erase" in output_of(f"erase --text {SECRET} --yes")
    assert mnemolog("erase --yes").code == mnemolog("erase --all --text a").code == 2
    for line, cause in {
        "erase --text ' '": "is blank",
        "erase --entity nobody": "no entity",
        "erase --session none": "no session",
        "erase --all -d nowhere": "no dataset",
    }.items():
        assert cause in mnemolog(line).err
    assert all("erase" not in tools for tools in PROFILES.values())
