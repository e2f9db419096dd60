"""Every kind of table answers alike."""

import random

import pytest

from mnemolog.ledger import database
from mnemolog.projections.tables.table import BufferedTable, FrozenTable, LmdbTable, MemoryTable


@pytest.mark.parametrize("seed", range(5))
def test_a_scan_gives_each_keys_value_at_that_seq(tmp_path, seed):
    chance = random.Random(seed)
    keys = [prefix + bytes([n]) for prefix in (b"q", b"r", b"s") for n in (0, 1, 7, 254, 255)]
    weights = [chance.choice((1, 1, 60)) for _ in keys]  # some have more versions than a page
    puts = [(chance.choices(keys, weights)[0], seq, chance.randbytes(2)) for seq in range(1, 600)]
    database.create(tmp_path / "table")
    with database.transaction(tmp_path / "table", "write scratch") as txn:
        stored, in_memory = LmdbTable(), MemoryTable()
        stored.attach(txn)
        buffered = BufferedTable(FrozenTable(stored, 500))
        for put in puts:
            for table in (stored, in_memory, *[buffered] * (put[1] > 500)):
                table.put(*put)
        for seq in (0, 3, 250, 500, 550, 599):
            for prefix in (b"r", b"s", b"r\xff", b"t"):
                current = {key: value for key, at, value in puts if at <= seq}
                expected = sorted(each for each in current.items() if each[0].startswith(prefix))
                for table in (stored, in_memory, buffered):
                    assert sorted(table.scan(prefix, seq)) == expected
