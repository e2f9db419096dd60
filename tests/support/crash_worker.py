"""Writes and recalls until it is killed, printing each write's name once it is acknowledged."""

import os
import sys
from itertools import count

from mnemolog.commands import Memory


def main(worker):
    memory = Memory()
    for number in count():
        name = f"{worker}n{number}"
        memory.remember(
            entities=[{"name": name, "type": "System"}, {"name": "hub", "type": "System"}],
            relations=[{"source": name, "name": "depends_on", "target": "hub"}],
            source_text=f"written by {name}",
        )
        os.write(1, f"{name}\n".encode())
        found = memory.recall(f'"written by {name}"', mode="lexical").chunks
        assert [row.text for row in found] == [f"written by {name}"], found
        if number % 16 == 5:
            memory.rebuild()


if __name__ == "__main__":
    main(sys.argv[1])
