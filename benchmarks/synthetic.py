"""Synthetic vectors for large stores, which the real model would take hours to embed.

A document's vector is the sum of the real model's vectors for its words. Queries are embedded by
the real model, so a recall costs what it really does.
"""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mnemolog.commands.bootstrap import open_workspace
from mnemolog.commands.execution.catalog import OPERATIONS
from mnemolog.commands.execution.execute import execute
from mnemolog.commands.runtime.workspace import Workspace
from mnemolog.projections.embedding.embedder import Embedding, Floats
from mnemolog.projections.embedding.models import DEFAULT_MODEL, Models
from mnemolog.projections.vectors.cache import UNRELATED

NAME = "synthetic/word-sums"
DIGITS_MAX = 3
BATCH_TEXTS = 10_000

Run = Callable[..., Any]
"""A tool's name and arguments, to its result."""


class WordSums:
    def __init__(self, data_dir: Path, name: str = NAME) -> None:
        self.name = name
        self._real = Models(data_dir).load(DEFAULT_MODEL, insist=True)
        self._words: dict[str, Floats] = {}
        self.dimensions = self._real.dimensions

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        if texts is UNRELATED:  # these set the scale of cosines, which must be the queries'
            return self._real.embed(texts)
        sums = [sum(map(self._word, re.findall(r"\w+", text) or [""])) for text in texts]
        return [Embedding(np.asarray(total / np.linalg.norm(total))) for total in sums]

    def embed_query(self, query: str) -> Embedding:
        return self._real.embed_query(query)

    def _word(self, word: str) -> Floats:
        if word.isdigit() and len(word) > DIGITS_MAX:  # there are too many numbers to embed each
            return self._word(word[:DIGITS_MAX]) - self._word(word[DIGITS_MAX:]) / 2
        if word not in self._words:
            self._words[word] = self._real.embed_query(word).vector
        return self._words[word]


def embed_as_default(data_dir: Path, name: str) -> None:
    """File a dataset's synthetic vectors under the real model's name, for other processes to find.

    They get no HNSW graph, which only a server would load.
    """
    workspace = open_workspace(data_dir, model=DEFAULT_MODEL)
    workspace.models.add(WordSums(data_dir, DEFAULT_MODEL))
    dataset = workspace.dataset(name)
    projection = dataset.indexes.vectors().projection
    dataset.store.runner.catch_up(projection)
    while projection.drain(dataset.store.runner.folder(projection), BATCH_TEXTS)[0]:
        pass


def opened(data_dir: Path, model: str = NAME) -> tuple[Run, Workspace]:
    """What `Memory` does, by default with the synthetic model put in."""
    workspace = open_workspace(data_dir, model=model, default_dataset="scale")
    if model == NAME:
        workspace.models.add(WordSums(data_dir))
    return lambda tool, **arguments: execute(workspace, OPERATIONS[tool], arguments), workspace
