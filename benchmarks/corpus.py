"""Seeded, made-up project facts, in any number."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

_AREAS = """billing auth search checkout ledger catalog payout refund invoice session profile media
shipping pricing fraud email export import audit quota report tenant webhook sync backup cart coupon
review inventory forecast routing gateway""".split()  # noqa: SIM905
_PARTS = "service worker api cache queue store scheduler proxy indexer consumer".split()  # noqa: SIM905
_THINGS = """orders receipts tokens thumbnails prices events metrics addresses retries snapshots
balances templates locks feeds manifests""".split()  # noqa: SIM905
_REASONS = (
    "so that a restart loses nothing",
    "because the old path timed out under load",
    "to keep latency low at peak hours",
    "after the outage in the spring",
    "until the migration is finished",
    "as the security review asked",
    "to cut the monthly bill",
    "since the vendor dropped support",
)
_RELATIONS = {
    "calls": "fetches",
    "depends_on": "needs",
    "publishes_to": "sends",
    "reads_from": "loads",
    "writes_to": "saves",
    "monitors": "watches",
}
FACTS_PER_ENTITY = 5


@dataclass(frozen=True)
class Fact:
    source: str
    relation: str
    target: str
    description: str

    @property
    def sentence(self) -> str:
        return f"{self.source} {self.relation.replace('_', ' ')} {self.target}: {self.description}"

    @property
    def question(self) -> str:
        return f"what does {self.source} do with {self.description.split()[1]}"


def facts(count: int, seed: int = 1) -> list[Fact]:
    """Distinct triples. With another seed, other triples among the same entities."""
    names = _names(max(10, count // FACTS_PER_ENTITY))
    chance, found = random.Random(seed), dict[tuple[str, str, str], Fact]()
    while len(found) < count:
        source, target = chance.sample(names, 2)
        relation = chance.choice(list(_RELATIONS))
        description = f"{_RELATIONS[relation]} {chance.choice(_THINGS)} {chance.choice(_REASONS)}"
        found.setdefault((source, relation, target), Fact(source, relation, target, description))
    return list(found.values())


def _names(count: int) -> list[str]:
    chance, names = random.Random(0), dict[str, None]()
    while len(names) < count:
        first, second = chance.sample(_AREAS, 2)
        suffix = f"-{chance.randrange(count // 1000)}" if count > 5_000 else ""
        names[f"{first}-{second}-{chance.choice(_PARTS)}{suffix}"] = None
    return list(names)


def batches(every: list[Fact], size: int) -> Iterator[list[Fact]]:
    return (every[start : start + size] for start in range(0, len(every), size))


def remember_arguments(batch: list[Fact], known: set[str]) -> dict[str, Any]:
    """For Mnemolog's `remember`, and memoose's. An entity is listed the first time only."""
    names = dict.fromkeys(name for fact in batch for name in (fact.source, fact.target))
    new = [name for name in names if name not in known]
    known.update(new)
    return {
        "entities": [{"name": name, "type": "System"} for name in new],
        "relations": [
            {
                "source": f.source,
                "name": f.relation,
                "target": f.target,
                "description": f.description,
            }
            for f in batch
        ],
    }
