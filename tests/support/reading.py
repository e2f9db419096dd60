"""Reading one log through a reader, as a sync does."""

import os

from mnemolog.commands.transcripts.readers.catalog import discover, read_log
from mnemolog.commands.transcripts.readers.places import Machine
from mnemolog.commands.transcripts.readers.protocol import UnreadableLog


class Follower:
    """Follows an agent's logs from pass to pass, and keeps each message once, as a sync does."""

    def __init__(self, agent):
        self.agent, self.marks, self.keys = agent, {}, set()
        self.bad_lines, self.problems, self.conversation = [], {}, None
        self.given = 0
        """How many messages the reader has given, repeats included."""

    def news(self):
        found = discover(self.agent, Machine(os.environ, lambda: [os.getcwd()]))  # noqa: PTH109
        self.problems, messages = found.problems, []
        for source in found.sources:
            try:
                messages += self._read(source)
            except UnreadableLog as error:
                self.problems[source.path] = str(error)
        self.given += len(messages)
        new = {m.key: m for m in messages if self.keys.isdisjoint((m.key, m.repeats))}
        self.keys.update(new)
        return [*new.values()]

    def _read(self, source):
        stamp, cursor = self.marks.get(source.path, (None, None))
        for batch in read_log(source, cursor) if stamp != source.stamp else ():
            self.marks[source.path] = (None if batch.is_unfinished else source.stamp, batch.cursor)
            self.conversation = batch.conversation or self.conversation
            self.bad_lines += batch.bad_lines
            yield from batch.messages


def logs_of(reader, environment):
    return discover(reader.__name__.rpartition(".")[2], Machine(environment))


def batches_of(reader, home, path, cursor=None):
    sources = logs_of(reader, {"HOME": str(home)}).sources
    (source,) = [source for source in sources if source.path == str(path)]
    return list(reader.read(source, cursor))


def messages_in(batches):
    return [message for batch in batches for message in batch.messages]


def said(batches):
    """What search would see."""
    return [(m.role, m.kind, m.text) for m in messages_in(batches) if not m.injected]


def texts_in(batches):
    return [text for _, _, text in said(batches)]


def keys_in(batches):
    return [message.key for message in messages_in(batches)]


def bad_lines_in(batches):
    return [line for batch in batches for line in batch.bad_lines]
