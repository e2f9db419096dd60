"""The command and the server in real processes, under caps on memory and processor time."""

import json
import resource
import subprocess
from contextlib import contextmanager

from .cli import COMMAND, SECONDS_MAX

CAPS = {resource.RLIMIT_CPU: 100, resource.RLIMIT_DATA: 1 << 30}


def _capping(caps):
    def cap():
        for kind, most in caps.items():
            resource.setrlimit(kind, (most, most))

    return cap


def run_capped(*words, stdin=b"", caps=CAPS):
    return subprocess.run(
        [*COMMAND, *words],
        input=stdin,
        capture_output=True,
        preexec_fn=_capping(caps),
        timeout=SECONDS_MAX,
    )


class Server:
    def __init__(self, process):
        self._process = process

    def send(self, *pieces):
        self._process.stdin.writelines([*pieces, b"\n"])
        self._process.stdin.flush()

    def exchange(self, *pieces):
        self.send(*pieces)
        return json.loads(self._process.stdout.readline())

    def ask(self, method, **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return self.exchange(json.dumps(request).encode())

    def call(self, tool, arguments):
        """The result or the refusal, be it the tool's or the protocol's."""
        reply = self.ask("tools/call", name=tool, arguments=arguments)
        return reply.get("error") or json.loads(reply["result"]["content"][0]["text"])


@contextmanager
def serving(caps=CAPS):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "serve"], preexec_fn=_capping(caps), **pipes) as process:
        try:
            server, client = Server(process), {"name": "test", "version": "1"}
            server.ask(
                "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client
            )
            server.send(b'{"jsonrpc":"2.0","method":"notifications/initialized"}')
            yield server
        finally:
            process.kill()
