"""mnestic-mcp, beside the `mnestic` profile."""

import math
import random
from datetime import UTC, datetime
from typing import Any

from .comparison import ABSENT, Difference, Noise, Rules
from .pairing import AWKWARD, SECRET, Each, Pair, Peer, masks_a_secret

IDS = (
    "a",
    "A",
    " a ",
    "plan/1",
    "0",
    *(each for each in AWKWARD if each[0] != "[" and each != "null"),
)
WORDS = ("invoices", "latency", "backups", "tokens", "migration", "quota")
METAS = (None, {}, {"tag": "x"}, {"tag": None}, {"n": 1.5, "deep": {"k": [1, True]}}, {"deep": {}})
WHOLE = {"max_bytes": 1_000_000}
MALFORMED: tuple[tuple[str, dict[str, Any]], ...] = (
    ("store_memory", {}),
    ("store_batch", {"items": [{"text": "fine"}, {"id": "no text"}]}),
    ("search", {"query": "x", "mode": "psychic"}),
    ("recall_as_of", {"t": "not a time"}),
    ("continue_result", {"token": "none"}),
    ("no_such_tool", {}),
)


class _History:
    def __init__(self, pair: Pair, rng: random.Random) -> None:
        self.call, self.rng = pair.call, rng
        self.ids: list[Any] = list(IDS)
        self.moments = ["1970-01-01", "2001-02-03T04:05:06+02:00", "2999-01-01T00:00:00Z"]

    def text(self) -> str:
        words = " and ".join(self.rng.sample(WORDS, 2))
        return self.rng.choice(("", f" {words}\n", *(f"{words}: {each}" for each in AWKWARD)))

    def item(self, id: str | None) -> dict[str, Any]:
        return {"text": self.text(), "meta": self.rng.choice(METAS), "id": id}

    async def store(self) -> None:
        id = self.rng.choice((None, "", *IDS))
        reply = await self.call("store_memory", **self.item(id))
        if not id and reply.accepted:
            self.ids.append(Each(reply.ours["id"], reply.theirs["id"]))

    async def store_batch(self) -> None:
        ids = self.rng.sample(IDS, self.rng.randint(0, 3))
        await self.call("store_batch", items=[self.item(id) for id in ids])

    async def update(self) -> None:
        text, meta = self.rng.choice((None, self.text())), self.rng.choice(METAS)
        await self.call("update", id=self.rng.choice(self.ids), text=text, meta=meta)

    async def delete(self) -> None:
        await self.call("delete", id=self.rng.choice(self.ids))

    async def link(self) -> None:
        src, dst = self.rng.choices(self.ids, k=2)
        rel = self.rng.choice(("relates_to", "Follows", "is part of", ""))
        await self.call("link", src=src, dst=dst, rel=rel, weight=self.rng.uniform(0.1, 5))

    async def walk(self) -> None:
        depth, weighted = self.rng.choice((0, 1, 2, 3, 99)), self.rng.random() < 0.5
        id = self.rng.choice(self.ids)
        await self.call("find_related", id=id, max_depth=depth, weighted=weighted, max_nodes=999)

    async def search(self) -> None:
        query = self.rng.choice((*WORDS, "Invoice, BACKUP!", "quota AND NOT (", "?!", "zebra"))
        mode = self.rng.choice(("auto", "keyword", "keyword", "semantic", "hybrid"))
        explain = self.rng.random() < 0.15
        await self.call("list_recent", n=999, **WHOLE)  # for `_lost_vector`
        await self.call("search", query=query, k=1000, mode=mode, explain=explain, **WHOLE)

    async def travel(self) -> None:
        """Both servers read this machine's clock, so one moment does for both."""
        self.moments.append(datetime.now(UTC).isoformat())
        query = self.rng.choice((None, None, "", "LATENCY", "oken", "C++"))
        await self.call(
            "recall_as_of", t=self.rng.choice(self.moments), query=query, k=999, **WHOLE
        )

    async def survey(self) -> None:
        await self.call("list_recent", n=999, **WHOLE)
        await self.call("stats")

    async def blunder(self) -> None:
        tool, arguments = self.rng.choice(MALFORMED)
        await self.call(tool, **arguments)


async def script(pair: Pair, rng: random.Random, steps: int) -> None:
    history = _History(pair, rng)
    moves = (history.store, history.store_batch, history.update, history.delete, history.link)
    moves += (history.walk, history.search, history.travel, history.survey, history.blunder)
    for move in rng.choices(moves, (4, 2, 4, 1, 6, 3, 3, 3, 1, 1), k=steps):
        await move()
    await history.survey()
    for id in history.ids:
        await pair.call("find_related", id=id, max_depth=1, weighted=True, max_nodes=500, **WHOLE)


async def _pages(pair: Pair) -> None:
    """One store for each, so that the order of recency has no ties."""
    for n in range(6):
        await pair.call("store_memory", id=f"page {n}", text="word " * (80 if n else 400))
    for n in (0, 2):
        await pair.call("list_recent", n=n)
    await pair.call("recall_as_of", t="2999-01-01", k=2)
    page = await pair.call("list_recent", max_bytes=1500)
    while "continuation" in page.ours and "continuation" in page.theirs:
        token = Each(page.ours["continuation"], page.theirs["continuation"])
        page = await pair.call("continue_result", token=token, max_bytes=1500)


async def _edges(pair: Pair) -> None:
    await pair.call("store_memory", id="extra", text="x", colour="red")
    await pair.call("link", src="page 1", dst="page 2", weight=0)
    await pair.call("find_related", id="page 1", weighted=True)
    for n, weight in ((3, 2), (4, 1), (5, 3)):
        await pair.call("link", src="page 0", dst=f"page {n}", weight=weight)
    for most in (0, 2, 3):
        await pair.call("find_related", id="page 0", weighted=True, max_nodes=most)
    await pair.call("link", src="page 1", dst="page 2", weight=-1)
    await pair.call("find_related", id="page 1", weighted=True)
    await pair.call("recall_as_of", t="3 June 2001")
    await pair.call("store_memory", id="db", text=SECRET)
    await pair.call("list_recent", n=1)
    await pair.call("store_memory", id="page 0", text="stored again")
    await pair.call("recall_as_of", t="2998-01-01", k=1)
    await pair.call("recall_as_of", t="2997-01-01", query="storing")
    await pair.call("store_memory", id="n" * 501, text="x")
    await pair.call("store_memory", id="null", text="x")


NOISE = Noise(
    times=frozenset(["created_at", "updated_at"]),
    scores=frozenset(["score", "fused_score", "raw_score", "rank"]),
    ids=("continuation",),
    ranked={
        **dict.fromkeys(("results", "per_result", "memories", "related"), ("id",)),
        "contributions": ("leg",),
        "indices": ("itself",),
    },
)


def _stored_again(d: Difference) -> bool:
    """After `page 0` is stored again, it is the newest there, and not here."""
    rows = {row["id"] for row in (d.ours, d.theirs) if isinstance(row, dict) and "id" in row}
    return d.call.arguments.get("t") == "2998-01-01" and rows in ({"page 0"}, {"db"})


def _owners(d: Difference) -> list[str]:
    """The texts of the peer's results that a row, an explanation or a contribution is about."""
    reply = d.call.theirs
    explained = reply.get("explain", {}).get("per_result", [])
    ids = {each["id"] for each in explained if any(c is d.theirs for c in each["contributions"])}
    return [row["text"] for row in reply["results"] if row["id"] in {*ids, d.theirs.get("id")}]


def _empty_text(d: Difference) -> bool:
    found = "search.(results|explain.per_result|explain.per_result[].contributions)[]"
    return d.is_only_theirs(found) and _owners(d) == [""]


def _lost_vector(d: Difference) -> bool:
    """A memory that both have just listed, and that only our search by meaning reaches."""
    if d.is_only_ours("*.contributions[]"):
        return d.ours["leg"] == "semantic"
    if not d.is_only_ours("search.(results|explain.per_result)[]") or not d.call.previous:
        return False
    listed = {row["id"] for row in d.call.previous.ours["memories"]}
    return d.ours["id"] in listed and d.call.theirs["mode_used"] != "keyword"


def _graph_leg(d: Difference) -> bool:
    """Its seeds are the best keyword hits, and ties among those fall differently."""
    row = d.ours if d.theirs == ABSENT else d.theirs
    lone = ABSENT in (d.ours, d.theirs)
    return lone and (d.at("*.legs.graph") or (d.at("*.contributions[]") and row["leg"] == "graph"))


RULES: Rules = {
    "empty-texts": _empty_text,
    "lost-vectors": _lost_vector,
    "ranked-past": lambda d: (
        d.is_only_ours("recall_as_of.memories[]")
        and (d.call.arguments.get("query") or "").lower() not in d.ours["text"].lower()
    ),
    "own-fusion": _graph_leg,
    "own-wording": lambda d: (
        d.at("(*.note|search.explain.legs.*)") and ABSENT not in (d.ours, d.theirs)
    ),
    "engine": lambda d: d.at("stats.(engine|db_path)") and d.ours != ABSENT,
    "exact-costs": lambda d: d.at("*.cost") and math.isclose(d.ours, d.theirs, rel_tol=1e-6),
    "negative-weights": lambda d: d.only_they_refuse("find_related", "weight"),
    "first-created-at": _stored_again,
    "everyday-times": lambda d: d.only_they_refuse("recall_as_of", "'3 June 2001'"),
    "json-looking-ids": lambda d: d.at("store_memory.id") and d.ours == "null",
    "limits": lambda d: d.only_we_refuse("store_memory", "500"),
    "secrets": masks_a_secret,
    "described-items": lambda d: d.is_only_ours("tools.store_batch.*.items.fields.(id|text|meta)"),
}
PEER = Peer("mnestic-mcp", "mnestic", NOISE, RULES, script, [_pages, _edges])
