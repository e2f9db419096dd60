"""A tokenizer cuts a text into a model's tokens, and is quick to start.

To load a whole vocabulary takes from 30 ms to over a second. Only the pieces that occur in a text
can be its tokens, so each of the first texts gets an excerpt: a vocabulary of just those.
"""

import os
import re
from importlib import import_module
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, json

_CHARS_PER_TOKEN_MAX = 16  # spares the library text that would be cut anyway
_BYTES_PER_EXCERPT = 100_000
"""An excerpt takes about as long to make as this much of the file takes to load."""


class Tokens(Struct, frozen=True):
    ids: list[int]
    pieces: list[str]
    spans: list[tuple[int, int]]


class Tokenizer:
    def __init__(self, path: Path, tokens_max: int, *, excerpts: bool) -> None:
        """`excerpts` are known to be exact only for the tokenizers of our two models."""
        self._path, self._tokens_max = path, tokens_max
        self._excerpts = _Excerpts(path.read_bytes(), tokens_max) if excerpts else None
        self._excerpts_left = path.stat().st_size // _BYTES_PER_EXCERPT
        self._whole: Any = None
        if not excerpts:
            self.load_whole()

    def load_whole(self) -> None:
        self._whole = self._whole or _loaded(self._path.read_bytes(), self._tokens_max)
        self._excerpts = None

    def encode(self, text: str) -> Tokens:
        text = text[: self._tokens_max * _CHARS_PER_TOKEN_MAX]
        self._excerpts_left -= 1
        if (excerpts := self._excerpts) and self._excerpts_left >= 0:
            encoded = excerpts.tokenizer_for(text).encode(text)
        else:
            self.load_whole()
            encoded = self._whole.encode(text)
        return Tokens(encoded.ids, encoded.tokens, encoded.offsets)


class _Excerpts:
    def __init__(self, file: bytes, tokens_max: int) -> None:
        self._tokens_max = tokens_max
        self._parts = json.decode(file, type=dict[str, Raw])
        self._model = json.decode(self._parts["model"], type=dict[str, Raw])
        self._prefix: str = json.decode(self._model["continuing_subword_prefix"]) or ""
        self._special = {t["content"]: t["id"] for t in json.decode(self._parts["added_tokens"])}
        self._ids = json.decode(self._model["vocab"], type=dict[str, int])
        self._longest = max(map(len, self._ids))
        self._bare = self._with({})

    def tokenizer_for(self, text: str) -> Any:
        pieces = {
            word[start:end]
            for word in self._words(text)
            for start in range(len(word))
            for end in range(start + 1, min(len(word), start + self._longest) + 1)
        }
        pieces |= {self._prefix + piece for piece in pieces if self._prefix}
        return self._with({piece: self._ids[piece] for piece in pieces if piece in self._ids})

    def _words(self, text: str) -> set[str]:
        """As the vocabulary gets to see them. A special token in the text may cut one in two."""
        bare, words = self._bare, set[str]()
        for part in re.split("|".join(map(re.escape, self._special)), text):
            normal = bare.normalizer.normalize_str(part) if bare.normalizer else part
            words.update(word for word, _ in bare.pre_tokenizer.pre_tokenize_str(normal))
        return words

    def _with(self, ids: dict[str, int]) -> Any:
        model: dict[str, object] = {**self._model, "vocab": ids | self._special}
        if "merges" in model:
            model["merges"] = merges_of(ids)
        return _loaded(json.encode({**self._parts, "model": model}), self._tokens_max)


def merges_of(ids: dict[str, int]) -> list[tuple[str, str]]:
    """In a vocabulary that comes from tiktoken, they follow from the ids, and need not be read."""
    pairs = ((piece[:at], piece[at:]) for piece in ids for at in range(1, len(piece)))
    merges = ((left, right) for left, right in pairs if left in ids and right in ids)
    return sorted(merges, key=lambda pair: (ids["".join(pair)], ids[pair[0]]))


def _loaded(file: bytes, tokens_max: int) -> Any:
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # or each core gets an idle thread
    tokenizer = import_module("tokenizers").Tokenizer.from_buffer(file)  # it has no usable types
    tokenizer.no_padding()
    tokenizer.enable_truncation(tokens_max)
    return tokenizer
