"""Pieces of work for a fault to interrupt, each with what must hold afterwards.

`prepare` makes the store, `act` is the work, and `check` runs in the next process. It is told
whether `act` returned, in which case its effect must be there.
"""

import shutil
from pathlib import Path

from mnemolog.ledger.events import FieldsErased
from mnemolog.projections.vectors.cache import key_of
from support.agent_logs import claude_session
from support.bulk_model import WordEmbedder, memory_with
from support.facts import tell, triples
from support.ledgers import dataset_of, files_in, records_of, workspace_of
from support.traces import traces

SECRET = "zq7hunter2x"
OLD_FACT, NEW_FACT = "billing uses mysql", "billing owned_by Ines"
EMBEDDER = WordEmbedder()


def opened():
    return memory_with(EMBEDDER)


def texts(rows):
    return [row.text for row in rows]


class DatasetView:
    """By default the store has a fact, a note and a turn, all indexed."""

    def prepare(self, memory):
        tell(memory, "billing:System --uses--> mysql:Technology", source_text="ships on friday")
        memory.session_add_turn(session_id="s", role="user", text="the tea is cold")
        memory.index()
        self.head = memory.verify().head

    def check(self, memory, acknowledged):
        assert OLD_FACT in triples(memory.get_graph().facts)
        assert memory.verify(head=self.head).ok
        assert "ships on friday" in texts(memory.recall("friday", mode="lexical").chunks)
        assert texts(memory.recall("cold tea").session_turns)[0] == "the tea is cold"
        assert_sound(memory)

    def stored(self, memory):
        """Whether the ledger has what `act` set out to write."""
        return False


def assert_sound(memory):
    memory.remember(source_text="life goes on")
    assert memory.index().pending == 0
    assert texts(memory.recall("life goes on").chunks)[0] == "life goes on"
    graph, replayed = memory.get_graph(), memory.replay()
    assert (graph.entities, graph.facts) == (replayed.entities, replayed.facts)
    assert memory.verify().ok


class Append(DatasetView):
    NOTE = "Ines took over. " * 600

    def act(self, memory):
        memory.remember(
            entities=[{"name": "billing", "type": "System"}, {"name": "Ines", "type": "Person"}],
            relations=[{"source": "billing", "name": "owned_by", "target": "Ines"}],
            source_text=self.NOTE,
        )

    def stored(self, memory):
        return dataset_of(memory).store.exists() and "Ines" in str(records_of(memory))

    def check(self, memory, acknowledged):
        self.check_whole_or_absent(memory, acknowledged)
        super().check(memory, acknowledged)

    def check_whole_or_absent(self, memory, acknowledged):
        graph, stored = memory.get_graph(), self.stored(memory)
        assert stored or not acknowledged
        assert triples(graph.facts).count(NEW_FACT) == stored
        assert [row.name for row in graph.entities].count("Ines") == stored
        assert bool(memory.recall("took over", mode="lexical").chunks) == stored


class FirstWrite(Append):
    def prepare(self, memory):
        workspace_of(memory).data_dir.mkdir()

    def check(self, memory, acknowledged):
        self.check_whole_or_absent(memory, acknowledged)
        assert_sound(memory)


class AppendTurn(DatasetView):
    def act(self, memory):
        memory.session_add_turn(session_id="t", role="user", text="a second pot")

    def stored(self, memory):
        return "a second pot" in str(records_of(memory))

    def check(self, memory, acknowledged):
        stored = self.stored(memory)
        assert stored or not acknowledged
        assert len(memory.list_sessions().sessions) == 1 + stored
        assert len(memory.recall("second pot", mode="lexical").session_turns) == stored
        super().check(memory, acknowledged)


class CatchUp(DatasetView):
    """Every projection is behind, and the new texts have no vectors yet."""

    def prepare(self, memory):
        super().prepare(memory)
        live = dataset_of(memory).store.folder / "projections"
        behind = shutil.copytree(live, Path.home() / "behind")
        Append().act(memory)
        AppendTurn().act(memory)
        shutil.rmtree(live)
        shutil.move(behind, live)

    def act(self, memory):
        assert NEW_FACT in triples(memory.recall("who owns billing, Ines?").facts)

    def check(self, memory, acknowledged):
        Append().check_whole_or_absent(memory, True)
        assert texts(memory.recall("second pot").session_turns).count("a second pot") == 1
        super().check(memory, acknowledged)


class FirstIndex(DatasetView):
    """There is no projection and no cache."""

    def prepare(self, memory):
        super().prepare(memory)
        for name in ("projections", "embeddings"):
            shutil.rmtree(dataset_of(memory).store.folder / name)

    def act(self, memory):
        memory.index()


class Rebuild(DatasetView):
    def act(self, memory):
        memory.rebuild()


class Sync(DatasetView):
    def prepare(self, memory):
        claude_session(Path.home(), "old", [("user", "kettle one")])
        memory.reindex()
        claude_session(Path.home(), "old", [("user", "kettle one"), ("assistant", "kettle two")])
        claude_session(Path.home(), "new", [("user", "kettle three")])

    def act(self, memory):
        memory.reindex()

    def check(self, memory, acknowledged):
        assert memory.reindex().messages in ((0,) if acknowledged else (0, 2))
        said = [getattr(record.event, "texts", ()) for record in records_of(memory, "transcripts")]
        assert sorted(sum(said, ())) == ["kettle one", "kettle three", "kettle two"]
        found = memory.search_sessions("kettle", limit=10).hits
        assert {hit.session_id for hit in found} == {"old", "new"}
        assert memory.verify(dataset="transcripts").ok


class Erasure(DatasetView):
    NOTE = f"the key is {SECRET}"

    def prepare(self, memory):
        memory.remember(source_text=self.NOTE)
        memory.session_add_turn(session_id="s", role="user", text=f"try {SECRET}")
        super().prepare(memory)
        assert memory.recall(SECRET, max_bytes=512).continuation

    def act(self, memory):
        memory.erase(text=SECRET, yes=True)

    def stored(self, memory):
        return any(isinstance(record.event, FieldsErased) for record in records_of(memory))

    def check(self, memory, acknowledged):
        data_dir = workspace_of(memory).data_dir
        memory.get_graph(dataset="another")  # any call at all
        if self.stored(memory):
            assert traces(data_dir, SECRET) == []
            made_of_it = (
                key_of("chunk", self.NOTE),
                EMBEDDER.embed_query(self.NOTE).vector.tobytes(),
            )
            for content in files_in(data_dir).values():
                assert not any(each in content for each in made_of_it)
        else:
            assert not acknowledged
            found = memory.recall(SECRET, mode="lexical")
            assert texts([*found.chunks, *found.session_turns]) == [self.NOTE, f"try {SECRET}"]
        super().check(memory, acknowledged)


class TranscriptErasure(DatasetView):
    def prepare(self, memory):
        claude_session(Path.home(), "chat", [("user", f"use {SECRET}"), ("assistant", "kettle")])
        memory.reindex()
        self.head = memory.verify(dataset="transcripts").head

    act = Erasure.act

    def stored(self, memory):
        records = records_of(memory, "transcripts")
        return any(isinstance(record.event, FieldsErased) for record in records)

    def check(self, memory, acknowledged):
        stored = self.stored(memory)
        assert stored or not acknowledged
        assert len(memory.search_sessions(SECRET).hits) == (not stored)
        assert bool(traces(workspace_of(memory).data_dir, SECRET)) == (not stored)
        assert len(memory.search_sessions("kettle").hits) == 1
        assert memory.verify(dataset="transcripts", head=self.head).ok


class Stage:
    """Puts the prepared store back as often as it is asked."""

    def __init__(self, scene, data_dir, spare):
        scene.prepare(opened())
        self._data_dir, self._spare = data_dir, shutil.copytree(data_dir, spare)

    def reset(self):
        shutil.rmtree(self._data_dir)
        shutil.copytree(self._spare, self._data_dir)
