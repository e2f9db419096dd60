"""The reference memory server, beside the `memory` profile."""

import json
import random
from typing import Any

from .comparison import Noise, Rules
from .pairing import AWKWARD, SECRET, Pair, Peer, masks_a_secret

NAMES = ("Ann", "ann", "ANN", " Ann ", "Straße", "STRASSE", "é", "e\u0301", "", "a\nb", *AWKWARD)
TYPES = ("person", "Person", "work item", "項目", "İş")
RELATIONS = ("knows", "Knows", "works at", "→", "contradicts", "")
TEXTS = ("likes tea", "Likes tea", " likes tea ", "", "one\ntwo", "\x00", "long " * 400, *AWKWARD)
QUERIES = ("ann", "TEA", "", " ", ".*", "ß", "ss", "é", "i̇", "项", "item", "nothing here", "+", '"')
MALFORMED: tuple[tuple[str, dict[str, Any]], ...] = (
    ("create_entities", {}),
    ("create_entities", {"entities": [{"name": "x", "observations": []}]}),
    ("create_entities", {"entities": [{"name": 5, "entityType": "t", "observations": []}]}),
    ("create_relations", {"relations": [{"from": "Ann", "to": "ann"}]}),
    ("delete_entities", {"entityNames": [None]}),
    ("search_nodes", {}),
    ("open_nodes", {"names": 7}),
    ("no_such_tool", {}),
)


def _some(rng: random.Random, values: Any, most: int = 3) -> list[Any]:
    return rng.sample(values, min(len(values), rng.randint(0, most)))


def _call(rng: random.Random, graph: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    known = [entity["name"] for entity in graph["entities"]]
    names, mostly_known = _some(rng, NAMES), _some(rng, [*known, "nobody"])
    triples = [
        {"from": name, "to": rng.choice(NAMES), "relationType": rng.choice(RELATIONS)}
        for name in names
    ]
    triples = [*triples, *_some(rng, graph["relations"], 1)]
    triples = [each for n, each in enumerate(triples) if each not in triples[:n]]
    entities = [
        {"name": name, "entityType": rng.choice(TYPES), "observations": _some(rng, TEXTS)}
        for name in names
    ]
    additions = [{"entityName": name, "contents": _some(rng, TEXTS)} for name in mostly_known]
    deletions = [{"entityName": name, "observations": _some(rng, TEXTS, 9)} for name in names]
    calls = (
        (4, ("create_entities", {"entities": entities})),
        (4, ("create_relations", {"relations": triples})),
        (4, ("add_observations", {"observations": additions})),
        (1, ("delete_entities", {"entityNames": names})),
        (2, ("delete_observations", {"deletions": deletions})),
        (2, ("delete_relations", {"relations": triples})),
        (3, ("search_nodes", {"query": rng.choice((*QUERIES, *AWKWARD))})),
        (2, ("open_nodes", {"names": names})),
        (1, rng.choice(MALFORMED)),
    )
    return rng.choices([call for _, call in calls], [weight for weight, _ in calls])[0]


async def script(pair: Pair, rng: random.Random, steps: int) -> None:
    graph: dict[str, Any] = {}
    await pair.subscribe("memory://knowledge-graph")
    for step in range(steps):
        if step % 10 == 0:
            graph = (await pair.call("read_graph")).theirs["structured"]
        tool, arguments = _call(rng, graph)
        await pair.call(tool, **arguments)
    await pair.call("read_graph")
    await pair.read_resources()


def _entity(name: str, *observations: str, type_: str = "probe") -> dict[str, Any]:
    return {"name": name, "entityType": type_, "observations": list(observations)}


async def _probe(pair: Pair) -> None:
    loop = {"from": "twice", "to": "twice", "relationType": "twice"}
    await pair.call("create_entities", entities=[_entity("twice"), _entity("twice")])
    await pair.call("create_entities", entities=[_entity("echo", "twice", "twice")])
    await pair.call("create_relations", relations=[loop, loop])
    await pair.call("create_entities", entities=[_entity("untyped", type_="")])
    await pair.call("open_nodes", names=["untyped"])
    await pair.call("create_entities", entities=[_entity("extra") | {"colour": "red"}], note="x")
    await pair.call("create_entities", entities=[_entity("db", SECRET)])
    await pair.call("open_nodes", names=["db"])
    await pair.call("create_entities", entities=[_entity("n" * 501)])
    await pair.call("open_nodes", names=json.dumps(["extra"]))


RULES: Rules = {
    "repeats": lambda d: d.is_only_theirs("create_*[]") and "twice" in json.dumps(d.theirs),
    "secrets": masks_a_secret,
    "json-strings": lambda d: d.only_they_refuse("open_nodes", "expected array, received string"),
    "optional-outputs": lambda d: (
        d.at("tools.(create|add|delete)_[a-z]+.output.fields.[a-z]+.required") and d.ours is False
    ),
}
PEER = Peer("server-memory", "memory", Noise(), RULES, script, [_probe])
