"""A model's name is a hub name, a folder or a URL, then `?setting=value&setting=value`."""

import re
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import quote, unquote, urlsplit

import msgspec
from msgspec import Meta, Struct

from ...ledger.errors import InvalidInput, quoted

TOKENS_MIN, TOKENS_MAX = 8, 2048

MULTILINGUAL_MODEL = (
    "ibm-granite/granite-embedding-97m-multilingual-r2"
    "?file=model.safetensors&pooling=cls&max_tokens=256"
)
"""It is the one model that is read from safetensors, and always runs in numpy."""

Pooling = Literal["mean", "cls", "last"]


class Settings(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A setting of `None` leaves the choice to the model's own config."""

    model: str | None = None
    file: str | None = None
    pooling: Pooling | None = None
    max_tokens: Annotated[int, Meta(ge=TOKENS_MIN, le=TOKENS_MAX)] | None = None
    query_prefix: str | None = None
    document_prefix: str | None = None


_ONNX_SETTINGS = ("file", "pooling", "max_tokens", "query_prefix", "document_prefix")
_ENDPOINT_SETTINGS = ("model", "query_prefix", "document_prefix")


class Spec(Struct, frozen=True):
    source: str
    settings: Settings

    @property
    def name(self) -> str:
        """One spelling for each choice, which `parse` reads back."""
        given: dict[str, object] = msgspec.to_builtins(self.settings)
        pairs = (f"{key}={quote(str(value), safe='/:')}" for key, value in given.items())
        return f"{self.source}?{'&'.join(pairs)}" if given else self.source


def is_folder(name: str) -> bool:
    return name.startswith("/")


def is_endpoint(name: str) -> bool:
    return name.lower().startswith(("http://", "https://"))


def parse(text: str) -> Spec:
    """Raises `InvalidInput`, which never repeats a URL: there may be a secret in it."""
    source, *query = re.split(r"\?(?![^/=]*/)", text, maxsplit=1)  # a folder may hold a `?`
    if "://" not in source:
        settings = _settings("".join(query), _ONNX_SETTINGS)
        if not (settings.file is None or _is_onnx(settings.file) or text == MULTILINGUAL_MODEL):
            raise InvalidInput("the model's file must be a path in it, such as onnx/model.onnx")
        return Spec(source, settings)
    if "@" in text.partition("=")[0] or "@" in source:
        raise InvalidInput("the model's URL holds credentials; put the key in MNEMOLOG_API_KEY")
    if not _is_base_url(source):
        raise InvalidInput("the model's URL must look like http://localhost:11434/v1?model=NAME")
    settings = _settings("".join(query), _ENDPOINT_SETTINGS)
    if not settings.model:
        raise InvalidInput("the model's URL must name a model; end it with ?model=NAME")
    return Spec(source.rstrip("/").removesuffix("/embeddings"), settings)


def _settings(query: str, known: tuple[str, ...]) -> Settings:
    given: dict[str, str] = {}
    for pair in filter(None, query.split("&")):
        key, equals, value = pair.partition("=")
        if not equals:
            raise InvalidInput("each of the model's settings must be written as name=value")
        if key not in known:
            raise InvalidInput(f"the model has no setting {quoted(key)}; use {', '.join(known)}")
        if key in given:
            raise InvalidInput(f"the model's setting {key} is given twice; keep one")
        given[key] = unquote(value)
    try:
        return msgspec.convert(given, Settings, strict=False) if given else Settings()
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InvalidInput(
            f"a setting of the model is wrong ({error}); pooling is mean, cls or last, and "
            f"max_tokens is from {TOKENS_MIN} to {TOKENS_MAX}"
        ) from None


def _is_onnx(file: str) -> bool:
    path = Path(file)
    return path.suffix == ".onnx" and not path.is_absolute() and ".." not in path.parts


def _is_base_url(source: str) -> bool:
    try:
        url = urlsplit(source)
        plain = source.isprintable() and not re.search("[ ?#]", source)
        return plain and is_endpoint(source) and bool(url.hostname) and url.port != 0
    except ValueError:
        return False
