"""Replicas of one dataset that can be cut off from their server one at a time."""

import json
import socket
from contextlib import contextmanager

from mnemolog.commands import Memory
from mnemolog.ledger.settings import Settings


class Machine(Memory):
    """A data folder of its own, whose one dataset is shared."""

    def __init__(self, folder, clock):
        super().__init__(folder, clock=clock)
        self.folder, self._online = folder, None

    @property
    def is_offline(self):
        return self._online is not None

    def disconnect(self):
        """Its address now leads to a port that is ours, and at which nothing listens."""
        [path] = Settings(self.folder).folder.glob("**/share.json")
        self._online, self._port = path.read_text(), socket.socket()
        self._port.bind(("127.0.0.1", 0))
        nowhere = [f"nats://127.0.0.1:{self._port.getsockname()[1]}"]
        path.write_text(json.dumps(json.loads(self._online) | {"servers": nowhere}))

    def reconnect(self):
        [path] = Settings(self.folder).folder.glob("**/share.json")
        path.write_text(self._online)
        self._port.close()
        self._online = None

    @contextmanager
    def offline(self):
        self.disconnect()
        try:
            yield self
        finally:
            self.reconnect()


def pair(url, folder, clock):
    first, second = Machine(folder / "a", clock), Machine(folder / "b", clock)
    first.share(url=url)
    second.join(url=url)
    return first, second
