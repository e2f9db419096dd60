"""Short ways to write a file to import, and to see what an import left."""

import json
from pathlib import Path

import msgspec

from mnemolog.ledger.codec import ids_in
from mnemolog.ledger.events import ItemsImported
from support.ledgers import records_of


def saved(content, name="file"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def story(memory, dataset=None):
    """Each event with its time, and with ids that are the same from run to run."""
    numbers, told = {}, []
    for record in records_of(memory, dataset)[1:]:
        if not isinstance(record.event, ItemsImported):
            text = msgspec.json.encode(record.event).decode()
            for id in sorted(ids_in(record.event), key=text.index):
                text = text.replace(id, str(numbers.setdefault(id, len(numbers))))
            backdated = record.occurred_at != record.recorded_at
            told.append((record.occurred_at if backdated else None, json.loads(text)))
    return told


def remarks(listed):
    return {remark.reason: remark.examples for remark in listed}


def entity(name, *observations, type="service"):
    return {"type": "entity", "name": name, "entityType": type, "observations": observations}


def relation(source, name, target, **more):
    return {"type": "relation", "from": source, "to": target, "relationType": name, **more}


def jsonl(*items):
    return "\n".join(json.dumps(item, ensure_ascii=False) for item in items)
