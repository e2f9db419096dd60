"""Reading one log through a reader, as a sync does."""


def batches_of(reader, home, path, cursor=None):
    sources = reader.discover({"HOME": str(home)}).sources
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
