"""The mailbox is a small stream beside the ledger's, with messages that one replica can read.

This is a stored format: see docs/reference/protocols.md. Each replica leaves its public key on
one topic, and finds its mail on the topic that is named after that key.
"""

from collections.abc import Iterator
from contextlib import suppress

from nacl.exceptions import CryptoError
from nacl.public import PrivateKey, PublicKey, SealedBox

from ..errors import NotFound
from .stream import Message, Stream

_KEYS = "key"
_BYTES_MAX = 8 << 20
"""For an account that demands a limit."""


def new_secret() -> bytes:
    return bytes(PrivateKey.generate())


class Mailbox:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream

    def register(self, secret: bytes) -> None:
        self._stream.create(None, if_asked=_BYTES_MAX)
        if (key := bytes(PrivateKey(secret).public_key)) not in self._keys():
            self._stream.add(_KEYS, key)

    def send(self, content: bytes) -> None:
        """To every replica. A sealed box is random, so it confirms no guess at its content."""
        for key in self._keys():
            with suppress(CryptoError):
                self._stream.add(key.hex(), SealedBox(PublicKey(key)).encrypt(content))

    def take(self, secret: bytes) -> Iterator[bytes]:
        """Each message is deleted once the caller has asked for the next."""
        key = PrivateKey(secret)
        for message in self._on(bytes(key.public_key).hex()):
            with suppress(CryptoError):
                yield SealedBox(key).decrypt(message.data)
            self._stream.delete(message.number)

    def _keys(self) -> set[bytes]:
        return {message.data for message in self._on(_KEYS)}

    def _on(self, topic: str) -> Iterator[Message]:
        number = 0
        with suppress(NotFound):
            while message := self._stream.following(topic, number):
                number = message.number
                yield message
