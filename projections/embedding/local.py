"""This embedder runs a model on the CPU: it tokenizes a text, encodes it and pools the result."""

from collections.abc import Generator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from typing import Protocol

from msgspec.structs import replace

from ...ledger.errors import ModelUnavailable
from .. import headroom
from . import pace, weights
from .embedder import Embedding, Floats
from .encoders import Granite, MiniLm
from .hub import ModelFiles, has_onnx_runtime
from .model_name import Spec, is_folder, parse
from .onnx import OnnxSession
from .tokenizer import Tokenizer, Tokens

TOKENS_USUAL = 256
"""The limit where neither the config nor a setting gives one."""

_DOCUMENTS_IN_NUMPY_MAX = 12
"""With more, ONNX Runtime makes up for its start."""

_UNKNOWN_SHARE_MAX = 0.25
_SPELLED_SHARE_MAX = 0.6
"""A model that knows only the letters of a script finds all texts in it alike."""


class Encoder(Protocol):
    dimensions: int

    def __call__(self, ids: list[int]) -> Floats:
        """A row for each token, or one vector if the model has pooled them."""
        ...


class LocalEmbedder:
    """ONNX Runtime is quicker for each text, and numpy is quicker to start.

    So in a `brief` process, numpy encodes the queries and the first few documents, if it can.
    """

    def __init__(self, name: str, files: ModelFiles, *, brief: bool) -> None:
        self._spec, self._files = parse(name), files
        self._settings = replace(self._spec.settings, file=files.choice)
        if files.config:
            from .config import completed

            self._settings = completed(self._settings, files.config)
        self.name = Spec(self._spec.source, self._settings).name  # so a changed config embeds anew
        with self._loading():
            tokens_max = self._settings.max_tokens or TOKENS_USUAL
            self._tokenizer = Tokenizer(files.tokenizer, tokens_max, excerpts=files.in_numpy)
            self._for_queries = (brief and self._in_numpy) or self._for_documents
        self.dimensions = self._for_queries.dimensions
        self._documents = 0

    def load_whole(self) -> None:
        """Take all the memory now that embedding documents will need."""
        with self._loading():
            self._tokenizer.load_whole()
        self._documents += _DOCUMENTS_IN_NUMPY_MAX
        self.embed(["a"])

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        prefix = self._settings.document_prefix or ""
        self._documents += len(texts)
        few = self._documents <= _DOCUMENTS_IN_NUMPY_MAX
        with self._loading():
            embed = partial(self._embed, self._for_queries if few else self._for_documents, prefix)
            tokenized = [self._tokenizer.encode(prefix + text) for text in texts]
        # One text a run: a quantized model's output depends on the rest of its batch.
        if few or len(texts) == 1 or headroom.is_limited():
            return [*map(embed, tokenized)]
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(pace.threads()) as pool:
            return list(pool.map(embed, tokenized))

    def embed_query(self, query: str) -> Embedding:
        prefix = self._settings.query_prefix or ""
        with self._loading():
            tokens = self._tokenizer.encode(prefix + query)
        return self._embed(self._for_queries, prefix, tokens)

    @cached_property
    def _for_documents(self) -> Encoder:
        if self._files.weights.suffix == ".safetensors":
            return Granite(weights.safetensors(self._files.weights))
        if has_onnx_runtime():
            return OnnxSession(self._files.weights)
        if self._in_numpy:
            return self._in_numpy
        raise ModelUnavailable(
            f"the model {self.name} needs the package onnxruntime; install it, if your platform "
            "has it, or choose another model"
        )

    @cached_property
    def _in_numpy(self) -> Encoder | None:
        if self._files.in_numpy and self._files.weights.suffix == ".onnx":
            with suppress(ValueError, LookupError):  # a new export may be laid out otherwise
                return MiniLm(weights.quantized_onnx(self._files.weights))
        return None

    @contextmanager
    def _loading(self) -> Generator[None]:
        try:
            yield
        except (ModelUnavailable, MemoryError):
            raise
        except Exception as error:  # both libraries raise bare Exceptions
            name, folder = self._spec.name, self._files.tokenizer.parent
            remedy = "check its files" if is_folder(name) else f"delete {folder}"
            raise ModelUnavailable(
                f"cannot load the model {name}: {str(error).strip()[:200]}; {remedy} and try again"
            ) from error

    def _embed(self, encoder: Encoder, prefix: str, tokens: Tokens) -> Embedding:
        try:
            output = encoder(tokens.ids or [0])
        except Exception as error:
            raise ModelUnavailable(
                f"the model {self.name} failed on {len(tokens.ids)} tokens: "
                f"{str(error).strip()[:200]}; try a lower max_tokens"
            ) from error
        spans = [(max(start - len(prefix), 0), end - len(prefix)) for start, end in tokens.spans]
        own = [index for index, (start, end) in enumerate(spans) if start < end]
        unknown = sum(piece in ("[UNK]", "<unk>") for piece in tokens.pieces)
        spelled = sum(map(_is_foreign_letter, tokens.pieces))
        legible = max(unknown / _UNKNOWN_SHARE_MAX, spelled / _SPELLED_SHARE_MAX) <= len(own)
        pooling = self._settings.pooling or "mean"
        if output.ndim == 1:
            return Embedding(_unit(output), legible=legible)
        if pooling != "mean":  # then no sum of tokens compares with the texts' vectors
            return Embedding(_unit(output[0 if pooling == "cls" else -1]), legible=legible)
        return Embedding(_unit(output.sum(axis=0)), output[own], [spans[i] for i in own], legible)


def _is_foreign_letter(token: str) -> bool:
    """From Han on, one character may well be a word."""
    piece = token.removeprefix("##")
    return len(piece) == 1 and "\x7f" < piece < "\u2e80" and piece != "\u2581"


def _unit(vector: Floats) -> Floats:
    return vector / max(float(vector @ vector) ** 0.5, 1e-9)
