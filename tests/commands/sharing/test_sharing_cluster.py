"""Three NATS servers, three writers, and the stream's leader killed under them."""

import os
import subprocess
import sys
from collections import Counter
from contextlib import suppress

from mnemolog.commands import Memory, MnemologError
from support import nats

WRITER = """
import itertools, os, sys, time
from mnemolog.commands import Memory
memory, name = Memory(), sys.argv[1]
for number in itertools.count():
    # A turn, since nothing but the commit's id keeps one from being stored twice.
    result = memory.session_add_turn(session_id="s", role="user", text=f"{name}-{number}")
    os.write(1, f"{name}-{number} {'queued' if result.queued else 'stored'}\\n".encode())
    time.sleep(0.1 if result.queued else 0.01)
"""


def shared(memory, url):
    with suppress(MnemologError):  # until the servers have found each other
        return memory.share(url=url)


def test_nothing_is_lost_or_doubled_while_the_leader_is_killed(tmp_path):
    servers, writers, names = nats.cluster(tmp_path), [], ("a", "b", "c")
    machines, url = [Memory(tmp_path / name) for name in names], ",".join(s.url for s in servers)

    def answers(name, kind=""):
        lines = (tmp_path / f"{name}.out").read_text().splitlines()
        return [line.split()[0] for line in lines if line.endswith(kind)]

    def until_each_has_stored_more():
        goals = {name: len(answers(name, "stored")) + 10 for name in names}
        assert all(writer.poll() is None for writer in writers)
        nats.until(lambda: all(len(answers(n, "stored")) >= goals[n] for n in names), "a write")

    try:
        for server in servers:
            server.start()
        nats.until(lambda: shared(machines[0], f"{url}/team"), "the stream")
        for name, machine in zip(names, machines, strict=True):
            machine.join(url=f"{url}/team")
            with (tmp_path / f"{name}.out").open("w") as output:
                environment = os.environ | {"MNEMOLOG_DATA_DIR": str(tmp_path / name)}
                command = [sys.executable, "-P", "-c", WRITER, name]
                writers.append(subprocess.Popen(command, stdout=output, env=environment))
        until_each_has_stored_more()
        info = nats.ask(url, lambda jetstream: jetstream.stream_info("mnemolog_team"))
        assert info.config.num_replicas == 3
        next(each for each in servers if each.folder.name == info.cluster.leader).stop()
        nats.until(lambda: any(answers(name, "queued") for name in names), "the outage")
        until_each_has_stored_more()
        for writer in writers:
            writer.kill()
            writer.wait()
        assert [machine.sync().refused for machine in machines * 2] == [[]] * 6
        checks = [machine.verify() for machine in machines]
        turns = [record.payload["text"] for record in turns_of(machines[0])]
    finally:
        for writer in writers:
            writer.kill()
        for server in servers:
            server.stop()

    assert all(check.ok for check in checks) and len({check.head for check in checks}) == 1
    assert set(Counter(turns).values()) == {1}
    for name in names:
        own, told = [text for text in turns if text.startswith(name)], answers(name)
        assert own[: len(told)] == told and len(own) <= len(told) + 1  # the one in flight


def turns_of(memory):
    return [row for row in reversed(memory.log(limit=100_000).events) if row.action == "add_turn"]
