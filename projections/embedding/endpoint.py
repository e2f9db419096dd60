"""This embedder calls an OpenAI-compatible endpoint, such as OpenAI's or Ollama's."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx2
import msgspec
import numpy as np
from msgspec import Struct
from tenacity import (
    RetryCallState,
    Retrying,
    stop_after_attempt,
    stop_before_delay,
    wait_exponential,
)

from ...ledger.errors import ModelUnavailable, quoted
from .embedder import Embedding, Floats, TextRefused
from .failures import LastFailure
from .model_name import Spec

TEXT_CHARS_MAX = 2000
"""Even at four tokens a character, this fits OpenAI's limit."""

DIMENSIONS_MAX = 8192
_REPLY_BYTES_PER_TEXT_MAX = DIMENSIONS_MAX * 40
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
_TEXT_STATUSES = (400, 413, 422, 500)
"""Servers answer these to a text that they cannot take, but also to a wrong model name."""

_HARMLESS_TEXT = "Is this sentence accepted?"


class Patience(Struct, frozen=True):
    batch_texts: int
    answer_seconds: float
    attempts: int
    first_wait_seconds: float
    """Doubles with each attempt."""
    retry_seconds: float
    """No attempt starts later than this after the first."""


HURRIED = Patience(16, answer_seconds=3, attempts=2, first_wait_seconds=0.1, retry_seconds=1)
PATIENT = Patience(64, answer_seconds=60, attempts=5, first_wait_seconds=0.5, retry_seconds=120)


class _Row(Struct):
    embedding: list[float]
    index: int | None = None
    """Gemini leaves out a 0, and a server that keeps the order may leave out all."""


class _Reply(Struct):
    data: list[_Row]


class _Message(Struct):
    message: str


class _Refusal(Struct):
    error: _Message | str


class _Failed(Exception):
    def __init__(self, cause: str, *, retry_after: float | None = None, status: int = 0) -> None:
        """`retry_after` is `None` where another attempt would end the same way."""
        super().__init__(cause)
        self.retry_after, self.status = retry_after, status


class EndpointEmbedder:
    """Unless it is to `insist`, this embedder gives up soon, and pauses after a failure."""

    def __init__(self, spec: Spec, failure: LastFailure, *, insist: bool) -> None:
        self.name = spec.name
        self._settings = spec.settings
        self._url = f"{spec.source}/embeddings"
        self._failure = failure
        self.insists = insist
        self._patience = PATIENT if insist else HURRIED
        self._key = os.environ.get("MNEMOLOG_API_KEY", "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ModelUnavailable("MNEMOLOG_API_KEY holds characters that no key has; set it anew")
        self._client = self._connect()
        self.dimensions = 0
        self.dimensions = len(self._vectors(["dimensions"])[0])

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        return self._embed(self._settings.document_prefix or "", texts)

    def embed_query(self, query: str) -> Embedding:
        return self._embed(self._settings.query_prefix or "", [query])[0]

    def _connect(self) -> httpx2.Client:
        try:
            url = httpx2.URL(self._url)
            local = url.host in ("localhost", "127.0.0.1", "::1")
            return httpx2.Client(
                headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
                timeout=self._patience.answer_seconds,
                follow_redirects=False,  # text and key go where the user said, and nowhere else
                trust_env=not local,  # nor does what is meant for this machine go to a proxy
            )
        except (httpx2.InvalidURL, ValueError, ImportError, OSError) as error:
            raise ModelUnavailable(  # with no detail, since a proxy's URL may hold a password
                f"cannot use {self._url} ({type(error).__name__}); check it, and the variables "
                "for proxies and certificates"
            ) from None

    def _embed(self, prefix: str, texts: Sequence[str]) -> list[Embedding]:
        inputs = [prefix + text[:TEXT_CHARS_MAX] or " " for text in texts]  # "" would be refused
        size = self._patience.batch_texts
        batches = (inputs[start : start + size] for start in range(0, len(inputs), size))
        control = prefix + _HARMLESS_TEXT
        return [Embedding(vector) for batch in batches for vector in self._vectors(batch, control)]

    def _vectors(self, texts: list[str], control: str | None = None) -> Floats:
        """The texts are blamed for a refusal only if `control` is accepted right after it."""
        if not self.insists:
            self._failure.raise_if_recent(self.name)
        try:
            vectors = _unit_vectors(self._post_with_retries(texts), len(texts), self.dimensions)
        except _Failed as failed:
            cause = self._masked(f"the endpoint {self._url} {failed}")
            if control and failed.status in _TEXT_STATUSES:
                self._vectors([control])
                raise TextRefused(cause) from None
            error = ModelUnavailable(cause)
            self._failure.note(self.name, error)
            raise error from None
        if self.insists:
            self._failure.clear()
        return vectors

    def _post_with_retries(self, texts: list[str]) -> bytes:
        patience = self._patience
        backoff = wait_exponential(patience.first_wait_seconds)
        retrying = Retrying(
            retry=lambda attempt: _retry_after(attempt) is not None,
            wait=lambda attempt: max(_retry_after(attempt) or 0, backoff(attempt)),
            stop=stop_after_attempt(patience.attempts) | stop_before_delay(patience.retry_seconds),
            reraise=True,
        )
        return retrying(self._post, texts)

    def _post(self, texts: list[str]) -> bytes:
        request = {"model": self._settings.model, "input": texts, "encoding_format": "float"}
        seconds, body = self._patience.answer_seconds, bytearray()
        deadline = time.monotonic() + seconds
        try:
            with self._client.stream("POST", self._url, json=request) as response:
                for part in response.iter_bytes():
                    body += part
                    if len(body) > _REPLY_BYTES_PER_TEXT_MAX * len(texts):
                        raise _Failed("sent a reply that is too large")
                    if time.monotonic() > deadline:  # the client times each read, not the whole
                        raise httpx2.ReadTimeout("")
        except httpx2.TimeoutException:
            raise _Failed(f"did not answer in {seconds:g} s", retry_after=0) from None
        except httpx2.HTTPError as error:
            raise _Failed(f"cannot be reached: {error}", retry_after=0) from None
        if not response.is_success:
            raise self._refusal(response, bytes(body))
        return bytes(body)

    def _refusal(self, response: httpx2.Response, body: bytes) -> _Failed:
        status = response.status_code
        if status in (401, 403):  # the body is left out, as it may show a part of the key
            return _Failed(f"answered {status}; check MNEMOLOG_API_KEY")
        if 300 <= status < 400:
            return _Failed(f"redirects ({status}), which is not followed; name the final URL")
        cause = f"answered {status}"
        with suppress(msgspec.DecodeError, ValueError):
            said = msgspec.json.decode(body, type=_Refusal).error
            said = said if isinstance(said, str) else said.message
            cause += f": {quoted(self._masked(said), 200)}"
        if status not in _PASSING_STATUSES:
            return _Failed(cause, status=status)
        wait = _seconds_until(response.headers.get("Retry-After", ""))
        return _Failed(cause, retry_after=wait, status=status)

    def _masked(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text


def _retry_after(attempt: RetryCallState) -> float | None:
    error = attempt.outcome and attempt.outcome.exception()
    return error.retry_after if isinstance(error, _Failed) else None


def _seconds_until(retry_after: str) -> float:
    """The header gives either seconds or a date."""
    with suppress(ValueError):
        return max(0.0, float(retry_after))
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0.0


def _unit_vectors(body: bytes, texts: int, dimensions: int) -> Floats:
    """In the order of the texts. `dimensions` is 0 until the first reply has shown it."""
    try:
        rows = sorted(msgspec.json.decode(body, type=_Reply).data, key=lambda r: r.index or 0)
    except (msgspec.DecodeError, ValueError) as error:
        raise _Failed(f"sent something other than embeddings: {error}") from None
    if [n if row.index is None else row.index for n, row in enumerate(rows)] != [*range(texts)]:
        raise _Failed("did not send one vector for each text")
    size = dimensions or len(rows[0].embedding)
    if not 0 < size <= DIMENSIONS_MAX:
        raise _Failed(f"sent {size} dimensions; use a model with 1 to {DIMENSIONS_MAX}")
    if any(len(row.embedding) != size for row in rows):
        raise _Failed(f"sent a vector that does not have the {size} dimensions of its first")
    vectors = np.array([row.embedding for row in rows], np.float64)
    with np.errstate(over="ignore"):
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if not (np.isfinite(lengths).all() and lengths.all()):
        raise _Failed("sent a vector that is zero or not finite")
    return (vectors / lengths).astype(np.float32)
