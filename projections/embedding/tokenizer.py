"""A tokenizer cuts a text into a model's tokens, and is quick to start.

To load a whole vocabulary takes from 30 ms to over a second. Only the pieces that occur in a text
can be its tokens, so each of the first few texts gets a vocabulary of just those.
"""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct

_CHARS_PER_TOKEN_MAX = 16  # spares the library text that would be cut anyway
_BYTES_PER_EXCERPT = 100_000
"""An excerpt takes about as long to make as this much of the file takes to load."""


class Tokens(Struct, frozen=True):
    ids: list[int]
    pieces: list[str]
    spans: list[tuple[int, int]]


class Tokenizer:
    def __init__(self, path: Path, tokens_max: int) -> None:
        self._file, self._tokens_max = path.read_bytes(), tokens_max
        self._parts = msgspec.json.decode(self._file, type=dict[str, Raw])
        self._model = msgspec.json.decode(self._parts["model"], type=dict[str, Raw])
        self._whole: Any = None
        self._excerpts_left = len(self._file) // _BYTES_PER_EXCERPT
        if bytes(self._model.get("type", b"")) == b'"WordPiece"':
            self._vocabulary = _WordPieces(self._model)
        else:
            self.load_whole()

    def load_whole(self) -> None:
        self._whole = self._whole or self._loaded(self._file)

    def encode(self, text: str) -> Tokens:
        text = text[: self._tokens_max * _CHARS_PER_TOKEN_MAX]
        self._excerpts_left -= 1
        if self._excerpts_left < 0:
            self.load_whole()
        encoded = (self._whole or self._excerpt(text)).encode(text)
        return Tokens(encoded.ids, encoded.tokens, encoded.offsets)

    def _excerpt(self, text: str) -> Any:
        added = msgspec.json.decode(self._parts["added_tokens"], type=list[dict[str, Any]])
        special = [token["content"] for token in added]
        bare = self._with([], special)
        text = bare.normalizer.normalize_str(text) if bare.normalizer else text
        return self._with([word for word, _ in bare.pre_tokenizer.pre_tokenize_str(text)], special)

    def _with(self, words: list[str], special: list[str]) -> Any:
        model = self._model | self._vocabulary.excerpt(words, special)
        return self._loaded(msgspec.json.encode(self._parts | {"model": model}))

    def _loaded(self, file: bytes) -> Any:
        os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # or each core gets an idle thread
        tokenizer = import_module("tokenizers").Tokenizer.from_buffer(file)  # it has no types
        tokenizer.no_padding()
        tokenizer.enable_truncation(self._tokens_max)
        return tokenizer


class _WordPieces:
    def __init__(self, model: dict[str, Raw]) -> None:
        self._ids = msgspec.json.decode(model["vocab"], type=dict[str, int])
        self._longest = max(map(len, self._ids))
        self._prefix, self._unknown = (
            msgspec.json.decode(model[name], type=str)
            for name in ("continuing_subword_prefix", "unk_token")
        )

    def excerpt(self, words: list[str], special: list[str]) -> dict[str, Any]:
        pieces = _substrings(words, self._longest)
        pieces = {*pieces, *(self._prefix + piece for piece in pieces), *special, self._unknown}
        return {"vocab": {piece: self._ids[piece] for piece in pieces if piece in self._ids}}


def _substrings(words: list[str], longest: int) -> set[str]:
    return {
        word[start:end]
        for word in set(words)
        for start in range(len(word))
        for end in range(start + 1, min(len(word), start + longest) + 1)
    }
