"""This module reaches one JetStream stream through blocking calls, each with a time limit.

Messages are read by number from the stream's leader. A consumer would be one more thing on the
server to make and lose, and a direct read may come from a replica that is behind.
"""

import asyncio
import os
import re
import ssl
import threading
import time
import weakref
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct
from nats import errors
from nats.aio.client import Client, RawCredentials
from nats.js import JetStreamContext, api
from nats.js.errors import APIError, NoStreamResponseError, ServiceUnavailableError

from ..errors import Conflict, MnemologError, NotFound, Offline, TimedOut
from .address import Address

T = TypeVar("T")

CONNECT_SECONDS_MAX = 1
RETRY_PAUSE_SECONDS = 0.25
REPLICAS_DEFAULT = 3
PAYLOAD_SHARE = 0.7
"""Of the server's limit. A message comes back in base64, which is a third longer."""

# JetStream's own error codes
_NO_MESSAGE, _DELETE_FAILED, _NO_STREAM, _WRONG_LAST_SEQUENCE = 10037, 10057, 10059, 10071
_SEQUENCE_NOT_FOUND, _NOT_A_CLUSTER, _SIZE_REQUIRED = 10043, 10074, 10113


class Message(Struct, frozen=True):
    number: int
    topic: str
    data: bytes


class _Unavailable(Offline):
    """The stream is unavailable for now, as during an election."""


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """In a thread of its own, so that a connection answers pings between calls."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="nats", daemon=True).start()
    return loop


os.register_at_fork(after_in_child=_loop.cache_clear)


class Stream:
    """A stream serves one thread at a time. It connects on first use, and after any failure."""

    def __init__(self, address: Address, side: str | None = None) -> None:
        """`side` names a stream that stands beside the ledger's."""
        self.address = address
        path = ["mnemolog", address.token, *filter(None, [side])]
        self.name = "_".join(path)
        self.seconds = 10.0
        """For one request."""
        self.patient = False
        """Whether to spend them on trying again, while the cluster elects a leader."""
        self._prefix = ".".join(path) + "."
        self._client: Client | None = None
        self._complaint: Exception | None = None
        self._pid = 0

    def payload_bytes_max(self) -> int:
        async def limit(_: JetStreamContext) -> int:
            return int(PAYLOAD_SHARE * self._client.max_payload) if self._client else 0

        return self._ask(limit)

    def create(self, replicas: int | None, size: int | None = None, *, if_asked: int = 0) -> None:
        """Unless it exists. By default there are three replicas, if the server is in a cluster.

        It has no `size` in bytes unless one is given, or the account demands one `if_asked`.
        """

        async def add(jetstream: JetStreamContext) -> None:
            config = api.StreamConfig(
                name=self.name,
                subjects=[f"{self._prefix}*"],
                storage=api.StorageType.FILE,
                discard=api.DiscardPolicy.NEW,  # a full stream must never drop its start
                num_replicas=replicas or REPLICAS_DEFAULT,
                max_bytes=size,
            )
            while True:
                try:
                    await jetstream.add_stream(config)  # pyright: ignore[reportUnknownMemberType]
                    return
                except APIError as error:
                    code, cause = error.err_code, error.description
                if code == _NOT_A_CLUSTER and not replicas and config.num_replicas != 1:
                    config.num_replicas = 1
                elif code == _SIZE_REQUIRED and if_asked and not config.max_bytes:
                    config.max_bytes = if_asked
                else:
                    cure = "; give `share` --stream-mib" if code == _SIZE_REQUIRED else ""
                    raise Conflict(f"NATS would not make {self.name}: {cause}{cure}")

        try:
            self.end()
        except NotFound:
            self._ask(add)

    def end(self) -> int:
        """The number of the last message."""
        return self._ask(lambda jetstream: jetstream.stream_info(self.name)).state.last_seq

    def read(self, numbers: Sequence[int]) -> list[Message]:
        """Those that have been deleted are left out."""

        async def all_at_once(jetstream: JetStreamContext) -> list[Message | None]:
            asked = (self._found(jetstream.get_msg(self.name, number)) for number in numbers)
            return await asyncio.gather(*asked)

        return [*filter(None, self._ask(all_at_once))]

    def latest(self, topic: str) -> Message | None:
        return self._ask(lambda js: self._found(js.get_last_msg(self.name, self._prefix + topic)))

    def following(self, topic: str, after: int) -> Message | None:
        subject = self._prefix + topic
        return self._ask(
            lambda js: self._found(js.get_msg(self.name, after + 1, subject, next=True))
        )

    def publish(self, topic: str, data: bytes, id: str, after: int) -> int | None:
        """Its number; `None` if the stream has gone past `after`, perhaps by this very message."""
        headers = {
            api.Header.EXPECTED_LAST_SEQUENCE.value: str(after),
            # With the place, since some servers also remember the id of what they have refused.
            api.Header.MSG_ID.value: f"{id}@{after}",
        }

        async def send(jetstream: JetStreamContext) -> int | None:
            try:
                ack = await jetstream.publish(self._prefix + topic, data, headers=headers)
            except APIError as error:
                if error.err_code == _WRONG_LAST_SEQUENCE:
                    return None
                raise
            return None if ack.duplicate else ack.seq

        return self._ask(send)

    def add(self, topic: str, data: bytes) -> None:
        """Wherever the stream ends."""
        self._ask(lambda jetstream: jetstream.publish(self._prefix + topic, data))

    def delete(self, number: int) -> None:
        """The server overwrites it."""

        async def overwrite(jetstream: JetStreamContext) -> None:
            try:
                await jetstream.delete_msg(self.name, number)
            except APIError as error:  # another machine may have been quicker
                gone = error.err_code in (_NO_MESSAGE, _DELETE_FAILED, _SEQUENCE_NOT_FOUND)
                if not gone or await self._found(jetstream.get_msg(self.name, number)):
                    raise

        self._ask(overwrite)

    async def _found(self, asked: Awaitable[api.RawStreamMsg]) -> Message | None:
        try:
            raw = await asked
        except APIError as error:
            if error.err_code == _NO_MESSAGE:
                return None
            raise
        return Message(
            raw.seq or 0, (raw.subject or "").removeprefix(self._prefix), raw.data or b""
        )

    def _ask(self, request: Callable[[JetStreamContext], Awaitable[T]]) -> T:
        deadline = time.monotonic() + self.seconds * (3 if self.patient else 1)
        while True:
            try:
                return asyncio.run_coroutine_threadsafe(self._try(request), _loop()).result()
            except (_Unavailable, TimedOut):
                if not self.patient or time.monotonic() > deadline:
                    raise
                time.sleep(RETRY_PAUSE_SECONDS)

    async def _try(self, request: Callable[[JetStreamContext], Awaitable[T]]) -> T:
        self._complaint = None
        try:
            async with asyncio.timeout(self.seconds):
                client = await self._connected()
                return await request(JetStreamContext(client, timeout=2 * self.seconds))
        except (errors.Error, OSError, ValueError, ImportError) as error:
            failure = self._explained(self._complaint or error)
            if isinstance(failure, Offline) and self._client:
                _close(self._client, self._pid)
                self._client = None
            raise failure from None

    async def _connected(self) -> Client:
        if self._client and self._client.is_connected and self._pid == os.getpid():
            return self._client
        address, owner = self.address, weakref.ref(self)

        async def complain(error: Exception) -> None:  # the cause comes here, and not to the caller
            if stream := owner():
                stream._complaint = error

        client = self._client = Client()
        self._pid = os.getpid()
        weakref.finalize(self, _close, client, self._pid)
        await client.connect(  # pyright: ignore[reportUnknownMemberType]
            address.public_servers,
            error_cb=complain,
            name="mnemolog",
            allow_reconnect=False,
            connect_timeout=CONNECT_SECONDS_MAX * (5 if self.patient else 1),
            max_reconnect_attempts=1,
            reconnect_time_wait=0,
            tls=_tls(address),
            **_credentials(address),
        )
        self._complaint = None  # of another of the servers
        return client

    def _explained(self, error: Exception) -> MnemologError:
        url = self.address.url
        match error:
            case APIError() if error.err_code == _NO_STREAM:
                return NotFound(f"there is no shared dataset at {url}; `mnemolog share` makes one")
            case ServiceUnavailableError() | NoStreamResponseError():
                cause = getattr(error, "description", None) or "JetStream does not answer"
                return _Unavailable(f"{url} is not available ({cause})")
            case TimeoutError():
                return TimedOut(f"{url} did not answer within {self.seconds:g} s")
            case errors.ConnectionClosedError() | errors.UnexpectedEOF() | ConnectionResetError():
                return _Unavailable(f"the connection to {url} was lost")
            case APIError():
                return Offline(f"{url} refused ({error.description})")
            case _:
                return Offline(f"cannot reach {url} ({str(error).removeprefix('nats: ')})")


def _tls(address: Address) -> ssl.SSLContext | None:
    if not (address.ca or address.cert):
        return None
    context = ssl.create_default_context(cafile=address.ca)
    if address.cert:
        context.load_cert_chain(address.cert, address.key, password="")  # never ask a terminal
    return context


def _credentials(address: Address) -> dict[str, Any]:
    """Checked here, since the client would search a file of another kind for ever."""
    if address.credentials is None:
        return address.login
    text = Path(address.credentials).read_text("utf-8-sig")
    seed = re.search(r"^SU[A-Z2-7]{56}$", text, re.MULTILINE)
    if seed is None:
        raise ValueError(f"{address.credentials} is neither a .creds file nor a user's NKey seed")
    if "BEGIN NATS USER JWT" in text and "BEGIN USER NKEY SEED" in text:
        return {"user_credentials": RawCredentials(text)}
    return {"nkeys_seed_str": seed[0]}


def _close(client: Client, pid: int) -> None:
    async def quietly() -> None:
        with suppress(Exception):
            await client.close()

    if pid == os.getpid() and not client.is_closed:
        asyncio.run_coroutine_threadsafe(quietly(), _loop())
