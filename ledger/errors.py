"""Errors are grouped by what the caller should do next. Any other exception is a bug."""

from typing import ClassVar


class MnemologError(Exception):
    """Every refusal has a one-line message, the cause and then the fix, and a fixed `code`."""

    code: ClassVar[str] = "error"
    retryable: ClassVar[bool] = False

    def as_json(self) -> dict[str, object]:
        return {
            "error": self.code,
            "code": self.code,
            "message": str(self),
            "retryable": self.retryable,
        }


class InvalidInput(MnemologError):
    """The call is wrong whatever the store holds."""

    code = "invalid_input"


class NotFound(MnemologError):
    """The call names something that the store does not hold."""

    code = "not_found"


class Conflict(MnemologError):
    """The call is well formed, but what is stored rules it out."""

    code = "conflict"


class Busy(MnemologError):
    """Another process kept the store for too long."""

    code = "busy"
    retryable = True


class Offline(MnemologError):
    """A shared dataset's stream cannot be used just now."""

    code = "offline"
    retryable = True


class TimedOut(Offline):
    """The stream did not answer in time. What was sent may have arrived."""


class StorageFailed(MnemologError):
    """The file system refused: a full disk, say, or no permission."""

    code = "storage_failed"
    retryable = True


class Damaged(MnemologError):
    """Stored bytes are not what was written."""

    code = "damaged"


class NewerFormat(MnemologError):
    """A later release wrote this ledger."""

    code = "newer_format"


class ModelUnavailable(MnemologError):
    """The embedding model cannot be fetched or loaded."""

    code = "model_unavailable"
    retryable = True


def quoted(text: str, chars_max: int = 80) -> str:
    """A caller's text as it appears in a message: short, on one line, with controls escaped."""
    return repr(text if len(text) <= chars_max else text[:chars_max] + "…")


def with_article(noun: str) -> str:
    """Such as "an Event" or "a System". U is left out, for the sake of "a User"."""
    return f"{'an' if noun.lower().startswith(tuple('aeio')) else 'a'} {noun}"
