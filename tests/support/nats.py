"""Real NATS servers on loopback, and a relay in front of one that can lose what it carries."""

import asyncio
import shutil
import socket
import subprocess
import threading
import time
from contextlib import suppress

import nats
import pytest

from support.prerequisites import missing

WAIT_SECONDS_MAX = 60


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, what):
    deadline = time.monotonic() + WAIT_SECONDS_MAX
    while not (found := condition()):
        assert time.monotonic() < deadline, f"{what} never came"
        time.sleep(0.02)
    return found


class Server:
    def __init__(self, folder, settings=""):
        self.program = shutil.which("nats-server") or shutil.which("nats-server", path="/usr/sbin")
        if not self.program:
            missing("nats-server is not installed")
        self.folder, self.port, self.process = folder, free_port(), None
        self.url = f"nats://127.0.0.1:{self.port}"
        folder.mkdir()
        (folder / "conf").write_text(
            f'server_name: "{folder.name}"\nlisten: "127.0.0.1:{self.port}"\n'
            f'jetstream {{ store_dir: "{folder}" }}\n{settings}\n'
        )

    def start(self):
        log = self.folder / "log"
        with log.open("w") as output:
            command = [self.program, "-c", self.folder / "conf"]
            self.process = subprocess.Popen(command, stdout=output, stderr=output)
        until(lambda: "Server is ready" in log.read_text() or self.process.poll(), "the server")
        assert self.process.poll() is None, log.read_text()
        return self

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()


def cluster(folder):
    routes = [free_port() for _ in range(3)]
    others = ", ".join(f'"nats://127.0.0.1:{port}"' for port in routes)
    block = 'cluster {{ name: c, listen: "127.0.0.1:{}", routes: [{}] }}'
    return [Server(folder / f"n{n}", block.format(port, others)) for n, port in enumerate(routes)]


def ask(url, request):
    """`request` gets a JetStream context."""

    async def run():
        client = await nats.connect(url.split(","), allow_reconnect=False)
        try:
            return await request(client.jetstream())
        finally:
            await client.close()

    return asyncio.run(run())


def messages(url, stream):
    async def read(jetstream):
        found = []
        for number in range(1, (await jetstream.stream_info(stream)).state.last_seq + 1):
            with suppress(nats.js.errors.NotFoundError):
                found.append(await jetstream.get_msg(stream, number))
        return found

    return ask(url, read)


class Relay:
    """With `losing` set, replies stop from the moment that a request holds those bytes."""

    def __init__(self, port):
        self.losing = None
        self._target, self._listener = port, socket.create_server(("127.0.0.1", 0))
        self.url = f"nats://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                far, deaf = socket.create_connection(("127.0.0.1", self._target)), []
                for ends in ((near, far, deaf, True), (far, near, deaf, False)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink, deaf, outward):
        with suppress(OSError), source:
            while data := source.recv(1 << 16):
                if outward and self.losing and self.losing in data:
                    deaf.append(True)
                if outward or not deaf:
                    sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)


@pytest.fixture
def nats_server(tmp_path):
    running = Server(tmp_path / "nats").start()
    yield running
    running.stop()
