"""A quick stand-in for the embedding model, for tests that need many vectors."""

from zlib import crc32

import numpy as np

from mnemolog.commands import Memory
from mnemolog.projections.embedding.embedder import Embedding
from mnemolog.projections.vectors.cache import UNRELATED
from support.ledgers import workspace_of


class WordEmbedder:
    """The sum of a random vector for each word, so texts that share words lie close."""

    name = "test/words"
    dimensions = 24

    def __init__(self):
        self.embedded = []
        self._words = np.random.default_rng(0).normal(size=(1 << 14, self.dimensions))

    def embed(self, texts):
        self.embedded += [text for text in texts if text not in UNRELATED]
        return [self.embed_query(text) for text in texts]

    def embed_query(self, query):
        rows = [crc32(word.encode()) % len(self._words) for word in query.split() or [""]]
        total = self._words[rows].sum(axis=0)
        return Embedding((total / np.linalg.norm(total)).astype(np.float32))


def memory_with(embedder, data_dir=None):
    memory = Memory(data_dir, model=embedder.name)
    workspace_of(memory).models.add(embedder)
    return memory
