"""Calls for memoose.

The seeded ones keep clear of the flaws after which its store and ours part ways for good. Each of
those has a probe, in a dataset of its own.
"""

import random
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from .comparison import Exchange
from .pairing import AWKWARD, Each, Pair

DATASET = "shop"
WHOLE = {"max_bytes": 1_000_000}
EVERYTHING = {"limit": 1000, "datasets": [DATASET], **WHOLE}
TYPES = ("System", "Person", "Technology", "Concept")
STEPS = ("build", "run tests", "review", "ship", "roll back")
MODES = ("hybrid", "facts", "neighbourhood", "lexical", "summaries", "temporal", "rules", "session")
SECTIONS = ("goals", "rules", "preferences", "workflow_state", "environment_facts")
WORDS = ("invoices", "latency", "backups", "tokens", "migration", "quota")
TURTLE = """@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix : <urn:shop#> .
:Intern a owl:Class ; rdfs:label "trainee" ; rdfs:comment "Is new" ; rdfs:subClassOf :Person .
"""
REFUSED: tuple[tuple[str, dict[str, Any]], ...] = (
    ("remember", {"entities": [{"name": " ", "type": "System"}]}),
    ("remember", {"entities": [{"name": "x", "type": "Sytem"}]}),
    ("remember", {"entities": [{"name": "x"}]}),
    ("cross_connect", {"relations": [{"source": "ship", "name": "uses", "target": "nobody"}]}),
    ("cross_connect", {"relations": [{"source": "ship", "name": "uses", "target": "SHIP"}]}),
    ("cross_connect", {"relations": [{"source": "ship", "name": "Uses It", "target": "build"}]}),
    ("declare_functional_relations", {"names": ["Owned By"]}),
    ("add_entity_type", {"name": "not a type", "description": "x"}),
    ("supersede", {"old_relation_id": "a", "new_relation_id": "b", "reason": "x"}),
    ("merge_entities", {"keep": "ship", "drop": "Ship"}),
    ("guidance", {"procedure": "nothing"}),
    ("session_get", {"session_id": "unknown"}),
    ("session_end", {"session_id": "unknown"}),
    ("memify_candidates", {"kind": "other"}),
    ("set_bucket_summary", {"bucket_id": "none", "summary": "x"}),
)


def _id(call: Exchange, *path: str | int) -> Each:
    ours, theirs = call.ours, call.theirs
    for step in path:
        ours, theirs = ours[step], theirs[step]
    return Each(ours, theirs)


class _History:
    def __init__(self, pair: Pair, rng: random.Random) -> None:
        self.pair, self.rng = pair, rng
        self.call = partial(pair.call, dataset=DATASET)
        self.types = {name: rng.choice(TYPES) for name in ("billing", "auth service", *AWKWARD)}
        self.facts: dict[tuple[str, str, str], Each] = {}
        self.count = 0

    def fresh(self, noun: str) -> str:
        self.count += 1
        return f"{noun} {self.count}"

    def sentence(self) -> str:
        return f"{self.fresh('On')} {self.rng.choice(WORDS)}: {self.rng.choice(AWKWARD)}"

    def entity(self, name: str) -> dict[str, str]:
        spelling = self.rng.choice((name, name, f"  {name} ", name.upper()))
        description = self.rng.choice(("", f"About {name}"))
        return {"name": spelling, "type": self.types[name], "description": description}

    async def state(self) -> None:
        source, target = self.rng.sample(list(self.types), 2)
        triple = (source, self.rng.choice(("uses", "depends_on", "mentions")), target)
        relation = dict(zip(("source", "name", "target"), triple, strict=True))
        relation["description"] = f"{source} needs {target}"
        if triple in self.facts or self.rng.random() < 0.5:
            relation["evidence"] = self.sentence()
        text = {key: self.sentence() for key in ("summary", "source_text")}
        text["source"] = self.fresh("meeting")
        reply = await self.call(
            "remember",
            entities=[self.entity(source), self.entity(target)],
            relations=[relation],
            **dict(self.rng.sample(list(text.items()), self.rng.choice((0, 0, 0, 1, 3)))),
        )
        self.facts[triple] = _id(reply, "relations", 0, "id")

    async def hand_over(self) -> None:
        """Terms of a functional relation arrive in any order; then one is judged by hand."""
        system, ids = self.fresh("service"), []
        for year in self.rng.sample(range(2015, 2024), 2):
            owner = self.fresh("owner")
            relation = self.rng.choice(("owned_by", "owned_by", "run_by"))
            reply = await self.call(
                "remember",
                entities=[{"name": system, "type": "Product"}, {"name": owner, "type": "Role"}],
                relations=[
                    {"source": system, "name": relation, "target": owner, "valid_from": str(year)}
                ],
            )
            ids.append((year, relation, _id(reply, "relations", 0, "id")))
        (_, first, old), (_, second, new) = sorted(ids, key=lambda each: each[0])
        if "run_by" in (first, second):
            why = {"reason": self.sentence()}
            await self.call(
                "mark_contradiction", first_relation_id=old, second_relation_id=new, **why
            )
            await self.call("contradiction_candidates")
            await self.call("supersede", old_relation_id=old, new_relation_id=new, **why)
        await self.call("history", relation_id=old)

    async def session(self) -> None:
        call = partial(self.call, session_id=self.fresh("session"))
        await call("session_start")
        start = self.rng.randrange(len(STEPS))
        for step in (None, *STEPS[start : start + 3]):
            role = self.rng.choice(("user", "assistant", "tool"))
            await call("session_add_turn", role=role, text=self.sentence(), position=step)
        section = self.rng.choice(SECTIONS)
        await call("session_set_context", section=section, content=self.sentence(), confidence=0.5)
        outcome = self.rng.choice(("succeeded", "failed", "abandoned", None))
        await call("session_end", outcome=outcome)
        await call("session_timeline", batch_chars=self.rng.choice((200, 6000)))
        if self.rng.random() < 0.5:
            lesson = {"title": self.fresh("Lesson"), "text": self.sentence()}
            await call("publish_lessons", lessons=[lesson | {"applies_to": ["billing"]}])
        await call("session_get", include_turns=self.rng.random() < 0.8)
        if outcome is None:
            await call("forget")

    async def forget(self) -> None:
        name = self.fresh("passing")
        await self.call("remember", entities=[{"name": name, "type": "Topic"}])
        link = {"source": name, "name": "relates_to", "target": "ship"}
        reply = await self.call("cross_connect", relations=[link])
        if self.rng.random() < 0.5:
            await self.call("forget", relation_id=_id(reply, "relations", 0, "id"))
        await self.call("forget", entity=name.upper())

    async def recall(self) -> None:
        query = self.rng.choice((*WORDS, "billing", "why invoices", "rules on quota"))
        mode = self.rng.choice((None, *MODES))
        await self.pair.call("recall", query=query, mode=mode, **EVERYTHING)

    async def inspect(self) -> None:
        await self.call("guidance", procedure=self.rng.choice(STEPS), hops=self.rng.randint(1, 3))
        if self.facts:
            triple = self.rng.choice(list(self.facts))
            await self.call("history", relation_id=self.facts[triple])
            await self.call("contradiction_candidates", entity_names=[triple[0]], **WHOLE)

    async def blunder(self) -> None:
        tool, arguments = self.rng.choice(REFUSED)
        await self.call(tool, **arguments)


async def script(pair: Pair, rng: random.Random, steps: int) -> None:
    history = _History(pair, rng)
    call = history.call
    await call("add_entity_type", name="Queue", description="Holds jobs", parent="System")
    await call("import_ontology", text=TURTLE, name="people")
    await call("declare_functional_relations", names=["owned_by"])
    transitions = [
        {"source": source, "name": "leads_to", "target": target, "advice": history.sentence()}
        for source, target in zip(STEPS, (*STEPS[1:], STEPS[0]), strict=True)
    ]
    procedures = [{"name": step, "type": "Procedure"} for step in STEPS]
    await call("remember", entities=[*procedures, history.entity("billing")], relations=transitions)
    moves = (history.state, history.recall, history.inspect, history.blunder)
    moves += (history.hand_over, history.session, history.forget)
    for move in rng.choices(moves, (8, 4, 2, 2, 1, 1, 1), k=steps // 2):
        await move()
    for query in (*history.types, *STEPS, *WORDS, "service", "owner", "lesson", "passing"):
        await pair.call("recall", query=query, mode="hybrid", include_superseded=True, **EVERYTHING)
    await call("describe_ontology")
    await call("global_context", **WHOLE)
    await call("session_start", session_id="last")


async def _tell(pair: Pair, dataset: str, target: str, **details: str) -> Exchange:
    entities = [{"name": "billing", "type": "System"}, {"name": target, "type": "Person"}]
    relation = {"source": "billing", "name": "owned_by", "target": target, **details}
    return await pair.call("remember", entities=entities, relations=[relation], dataset=dataset)


async def _upkeep(pair: Pair) -> None:
    call = partial(pair.call, dataset="upkeep")
    twins = [{"name": name, "type": "System"} for name in ("auth service", "auth-service")]
    await call("remember", entities=twins, source_text="Two spellings of one thing.")
    await call("memify_candidates", kind="consolidate")
    await call("merge_entities", keep="auth service", drop="auth-service")
    await _tell(pair, "upkeep", "Ann")
    key = _id(await _tell(pair, "upkeep", "Bob"), "hotspots", 0, "key")
    await call("dismiss_candidate", key=key, reason="they share it")
    await call("contradiction_candidates", entity_names=["billing"])
    await _tell(pair, "upkeep", "Cy")
    await call("history", entity="Cy")
    stale = await call("memify_candidates", kind="stale_summaries")
    bucket = _id(stale, "candidates", 0, "bucket_id")
    await call("set_bucket_summary", bucket_id=bucket, summary="Who owns billing")
    await call("global_context")
    await pair.call("list_datasets")
    await call("dismiss_candidate", key="any:thing", reason="no")
    await call("forget", entity="nobody")
    await call("forget", whole_dataset=True)


async def _corrections(pair: Pair) -> None:
    for type_, description in (("Technology", "a long account that is wrong"), ("Person", "right")):
        entity = {"name": "Go", "type": type_, "description": description}
        await pair.call("remember", entities=[entity], dataset="corrections")


async def _retry(pair: Pair) -> None:
    for _ in range(2):
        await _tell(pair, "retry", "Ann")
    await pair.call("history", dataset="retry")
    await pair.call("remember", entities=[{"name": "Ann"}], dataset="retry")


async def _terms(pair: Pair) -> None:
    await pair.call("declare_functional_relations", names=["owned_by"], dataset="terms")
    for owner, since in (("Ann", "2021"), ("Bob", "2023"), ("Ann", "2025"), ("Cy", "last spring")):
        await _tell(pair, "terms", owner, valid_from=since)


async def _ending_twice(pair: Pair) -> None:
    call = partial(pair.call, dataset="ends", session_id="s")
    steps = [{"name": step, "type": "Procedure"} for step in ("a", "b")]
    transition = {"source": "a", "name": "leads_to", "target": "b"}
    await call("remember", entities=steps, relations=[transition])
    for step in ("a", "b"):
        await call("session_add_turn", role="user", text=step, position=step)
    for _ in range(2):
        await call("session_end", outcome="succeeded")
    await pair.call("guidance", procedure="a", dataset="ends")
    await call("forget")
    await pair.call("guidance", procedure="a", dataset="ends")


async def _wide(pair: Pair) -> None:
    entities = [{"name": f"part {n}", "type": "System", "description": "x " * 4000} for n in "abc"]
    await pair.call("remember", entities=entities, dataset="wide")
    await pair.call("recall", query="part", datasets=["wide"])


PROBES: tuple[Callable[[Pair], Awaitable[None]], ...] = (
    _upkeep,
    _corrections,
    _retry,
    _terms,
    _ending_twice,
    _wide,
)
