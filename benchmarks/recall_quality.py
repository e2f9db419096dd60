"""Evidence recall on labelled chats, through the public API with shipped defaults.

    python benchmarks/recall_quality.py PATH/TO/locomo

Recall@k is the share of a question's evidence among the first k turns that `recall` returns,
averaged over the questions. The baselines are BM25 with Tantivy's default tokenizer, and plain
fusion: stemmed BM25 without stop words, as a share of the best, added to the same model's cosine.
"""

import argparse
import re
import sys
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path
from statistics import mean

import numpy as np
import tantivy
from chats import Chat, Turn, read_chats
from scratch import scratch_home

from mnemolog.commands import Memory
from mnemolog.projections.embedding.models import DEFAULT_MODEL, Models
from mnemolog.projections.fulltext.tokens import STOPWORDS

FUSION_TEXT_SHARE = 0.35
CUTOFFS = (5, 10, 20)

Search = Callable[[str, int], list[str]]
"""A question and k, to the labels of the k best turns."""


def mnemolog(chat: Chat, data_dir: Path) -> Search:
    memory, labels = Memory(data_dir), dict[int, str]()
    for turn in chat.turns:
        stored = memory.session_add_turn(
            session_id=turn.session,
            role=turn.role,
            text=turn.text,
            speaker=turn.speaker,
            occurred_at=turn.occurred_at,
        )
        labels[stored.turn_id] = turn.label
    memory.index()

    def search(question: str, k: int) -> list[str]:
        result = memory.recall(question, limit=k)
        if result.warnings or result.pending:
            sys.exit(f"recall ran without its vectors: {result.warnings}")
        return [labels[turn.turn_id] for turn in result.session_turns]

    return search


def bm25(chat: Chat, *, stemmed: bool) -> Callable[[str, int], dict[str, float]]:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("text", tokenizer_name="en_stem" if stemmed else "default")
    builder.add_text_field("label", stored=True, tokenizer_name="raw")
    index = tantivy.Index(builder.build())
    with index.writer(num_threads=1) as writer:
        for turn in chat.turns:
            writer.add_document(tantivy.Document(text=spoken(turn), label=turn.label))
    index.reload()
    searcher = index.searcher()

    def scores(question: str, k: int) -> dict[str, float]:
        words = re.findall(r"[^\W_]+", question.lower())
        query = index.parse_query(
            " ".join(w for w in words if not (stemmed and w in STOPWORDS)), ["text"]
        )
        return {
            searcher.doc(hit)["label"][0]: score for score, hit in searcher.search(query, k).hits
        }

    return scores


def spoken(turn: Turn) -> str:
    return f"{turn.speaker or turn.role}: {turn.text}"


def plain_bm25(chat: Chat) -> Search:
    scores = bm25(chat, stemmed=False)
    return lambda question, k: list(scores(question, k))


def plain_fusion(chat: Chat, data_dir: Path) -> Search:
    model, scores = Models(data_dir).load(DEFAULT_MODEL), bm25(chat, stemmed=True)
    vectors = np.stack([each.vector for each in model.embed([*map(spoken, chat.turns)])])

    @cache
    def ranked(question: str) -> list[str]:
        by_words = scores(question, 100)
        top = max(by_words.values(), default=1.0)
        text = np.array([by_words.get(turn.label, 0.0) / top for turn in chat.turns])
        fused = (
            FUSION_TEXT_SHARE * text
            + (1 - FUSION_TEXT_SHARE) * vectors @ model.embed_query(question).vector
        )
        return [chat.turns[index].label for index in np.argsort(-fused)]

    return lambda question, k: ranked(question)[:k]


def measure(chats: list[Chat], home: Path) -> dict[str, dict[int, list[float]]]:
    """For each system, and for Mnemolog by category too: each question's recall at each k."""
    recalls: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for chat in chats:
        print(f"{chat.name}: {len(chat.turns)} turns", file=sys.stderr)
        systems = {
            "plain BM25": plain_bm25(chat),
            "plain fusion": plain_fusion(chat, home),
            "Mnemolog": mnemolog(chat, home / chat.name),
        }
        for name, search in systems.items():
            for question in chat.questions:
                for k in CUTOFFS:
                    found = question.evidence.intersection(search(question.text, k)[:k])
                    for row in (name, f"  {question.category}") if name == "Mnemolog" else (name,):
                        recalls[row][k].append(len(found) / len(question.evidence))
    return recalls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="LoCoMo or BEAM chats")
    chats = read_chats(parser.parse_args().folder)
    if not chats:
        parser.error("that folder holds no chats; give the path to LoCoMo's or BEAM's files")
    with scratch_home() as home:
        recalls = measure(chats, home)
    print(f"{'Evidence recall, %':28}{'questions':>10}" + "".join(f"{f'@{k}':>7}" for k in CUTOFFS))
    for name, by_k in recalls.items():
        figures = "".join(f"{100 * mean(by_k[k]):7.1f}" for k in CUTOFFS)
        print(f"{name:28}{len(by_k[CUTOFFS[0]]):10}{figures}")


if __name__ == "__main__":
    main()
