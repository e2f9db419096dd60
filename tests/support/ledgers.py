"""Ways into a dataset's files, and a history that holds every type of event."""

from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from mnemolog.commands.publishing import update
from mnemolog.commands.publishing.memory_file import parse
from mnemolog.commands.publishing.recording import Recorder, Version, record_checkout
from mnemolog.ledger import database
from mnemolog.ledger.compression import unpacked
from mnemolog.ledger.events import FileCommitted, FileRetired
from mnemolog.ledger.record import Stored, digest
from support.agent_logs import claude_session
from support.facts import tell


def workspace_of(memory):
    return memory._workspace


def dataset_of(memory, name=None):
    workspace = workspace_of(memory)
    return workspace.dataset(name or workspace.default_dataset)


def records_of(memory, dataset=None):
    with dataset_of(memory, dataset).store.read_log() as log:
        return log.commits(0, log.length)


def rewrite(memory, seq, change, dataset=None):
    """Replace a stored record by `change(record)`: a record, raw bytes, or None to delete it."""
    with database.transaction(dataset_of(memory, dataset).store.ledger, "write") as txn:
        key = seq.to_bytes(8)
        new = change(msgspec.msgpack.decode(unpacked(txn.get(key)), type=Stored))
        if new is None:
            txn.delete(key)
        else:
            txn.put(key, new if isinstance(new, bytes) else msgspec.msgpack.encode(new))
        txn.commit()


def erased(stored):
    return Stored(stored.envelope, [digest(field) for field in stored.texts], stored.hash)


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def talk_a_little(memory):
    """Writes the types of event that only the `transcripts` dataset has."""
    steps = [("user", "is billing up?"), ("call", "Read", {"file_path": "billing.py"})]
    for session in ("kept", "dropped"):
        claude_session(Path.home(), session, steps, cwd="/billing")
    memory.reindex()
    memory.forget_transcript("dropped")
    memory.publish_lessons(lessons=[], session_id="kept")


def live_a_little(memory):
    """Writes every other type of event, but for those that mend what went wrong."""
    memory.remember(source_text="a false start")
    _change_ones_mind(memory)
    memory.forget(whole_dataset=True)
    memory.declare_functional_relations(names=["owned_by"])
    tell(memory, "billing:System --owned_by--> alice:Person", valid_from="2024", evidence="wiki")
    tell(memory, "billing --owned_by--> bob:Person", valid_from="2025", source_text="bob took over")
    old = tell(memory, "billing --uses--> mysql:Technology", description="for invoices")
    new = tell(memory, "billing --uses--> postgres:Technology")
    memory.supersede(old_relation_id=old, new_relation_id=new, reason="migrated")
    tell(memory, "billing --uses--> pg:Technology", evidence="compose.yml")
    tell(memory, "billing --uses--> pg", evidence="README")
    memory.merge_entities(keep="postgres", drop="pg")
    memory.remember(entities=[{"name": "billing", "description": "sends invoices"}])
    memory.forget(relation_id=tell(memory, "billing --uses--> redis:Technology"))
    memory.forget(entity="redis")
    memory.remember(source_text="billing deploys on Monday", note_key="deploys", metadata={"n": 1})
    memory.remember(source_text="billing deploys on Friday", note_key="deploys", summary="Fridays")
    memory.forget(note=memory.remember(source_text="billing is haunted").note_id)
    for session in ("kept", "dropped"):
        memory.session_add_turn(
            session_id=session, role="user", text="is billing up?", speaker="al"
        )
    memory.forget(session_id="dropped")
    _keep_up(memory)
    _follow_a_procedure(memory)
    _import_a_table(memory)
    memory.undo(seq=memory.remember(source_text="billing was a mistake").seq)


def publish_a_little(memory):
    """Writes the events that record published files, with no file behind them."""
    workspace = workspace_of(memory)
    file = parse("---\nkind: observation\nabout: billing:System\n---\nbilling is reviewed")
    version = Version("00000000000000f1", ".mnemolog/billing.md", file)

    def decide(draft):
        Recorder(draft).record(version)
        record_checkout(draft, {version.id}, None)
        draft.emit(FileCommitted(id=version.id, commit="c0ffee", author="Sam of billing"))
        draft.emit(FileRetired(id=version.id))
        record_checkout(draft, set(), None)

    update.record(workspace, dataset_of(memory), decide)


def _change_ones_mind(memory):
    memory.declare_functional_relations(names=["waits"])
    tell(memory, "billing:System --waits--> 30s:Concept")
    tell(memory, "billing --waits--> 60s:Concept", valid_from="2025-03", description="billing lags")
    tell(memory, "billing --waits--> 60s", valid_from="2025-01", description="billing times out")
    old, new = (tell(memory, f"billing --reads--> {name}:Concept") for name in ("csv", "xml"))
    memory.supersede(old_relation_id=old, new_relation_id=new, reason="billing moved")
    memory.forget(relation_id=new)
    seen = {"type": "Concept", "observations": ["billing parses it"]}
    memory.remember(entities=[{"name": name, **seen} for name in ("csv", "tsv")])
    memory.merge_entities(keep="csv", drop="tsv")
    tell(memory, "billing --reads--> tsv", evidence="billing's manual")
    note = memory.remember(
        source_text="billing locks", evidence="billing.sql", on_file=["billing/"]
    )
    memory.remember(id=note.note_id, on_error=["billing deadlock"], replace_cues=True)


def _keep_up(memory):
    owl = "<urn:shop#Queue> a <http://www.w3.org/2002/07/owl#Class> ."
    memory.import_ontology(text=owl, name="billing terms")
    memory.add_entity_type(
        name="Job", description="billing work", parent="System", aliases=["Task"]
    )
    memory.remember(entities=[{"name": "billing", "observations": ["billing is slow", "is old"]}])
    memory.forget(observation_id=memory.get_graph().entities[0].observations[-1].id)
    first, second = (
        tell(memory, f"billing --runs_in--> {place}:Place", confidence=0.9, metadata={"n": 1})
        for place in ("Oslo", "Lima")
    )
    memory.mark_contradiction(first_relation_id=first, second_relation_id=second, reason="billing")
    memory.dismiss_candidate(key="bucket:Place:0", reason="billing has few places")
    memory.set_bucket_summary(bucket_id="bucket:System:0", summary="billing sends invoices")


def _import_a_table(memory):
    with TemporaryDirectory() as folder:
        table = Path(folder, "facts.csv")
        table.write_text("source,relation,target,evidence\nbilling,runs_in,Oslo,the lease\n")
        memory.import_(table)


def _follow_a_procedure(memory):
    session = {"session_id": "kept"}
    tell(memory, "test:Procedure --then--> ship:Procedure", condition="billing is up", advice="go")
    for step in ("test", "ship"):
        memory.session_add_turn(**session, role="assistant", text="on billing", position=step)
    old = memory.session_set_context(**session, section="rules", content="billing first").entry_id
    memory.session_set_context(**session, section="rules", content="billing", retire_entry_id=old)
    memory.session_set_context(**session, section="feedback", content="+billing")
    memory.session_end(**session, outcome="succeeded")
    lesson = {"title": "Test billing", "text": "billing breaks", "applies_to": ["billing"]}
    memory.publish_lessons(**session, lessons=[lesson])
