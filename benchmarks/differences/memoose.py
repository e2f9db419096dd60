"""memoose, beside the `full` profile."""

import re
from typing import Any

from mnemolog.commands.graph.remember import HOTSPOT_FACTS_REPORTED_MAX

from .comparison import ABSENT, Difference, Noise, Rules, refusal
from .memoose_calls import PROBES, script
from .pairing import Peer

_EVENTS = ("created", "updated", "started", "ended", "distilled", "accepted", "imported", "retired")
NOISE = Noise(
    times=frozenset(["at", *(f"{event}_at" for event in _EVENTS)]),
    scores=frozenset(["score", "fact_id"]),
    ids=("turn_id", "entry_id", "turns[].id", "context[].id", "rules[].id"),
    ranked={
        "recall.entities": ("name",),
        "recall.facts": ("source", "relation", "target"),
        "recall.chunks": ("text",),
        "recall.summaries": ("summary",),
        "recall.rules": ("content",),
        "recall.lessons": ("title",),
        "recall.session_turns": ("text",),
        # Not by id: this may be the first reply that shows the id of a lesson's fact.
        "contradiction_candidates.facts": ("subject", "relation", "object"),
        "hotspots": ("subject_relation",),
        "hotspots[].facts": ("relation_id",),
        "candidates[].entities": ("name",),
        "candidates[].facts": ("itself",),
        "entity_types": ("name",),
        "history.events": ("action", "ref_id"),
    },
)
_THEIR_FACTS_MAX = 15
_FOUND = "recall.(entities|facts|chunks|summaries|rules|lessons|session_turns)[]"
_PROSE = (
    "*.(guidance|note|next|curator_rules|writer_rules|summary_shape|why|relation_name_rule)",
    "describe_ontology.entity_types[].description",
    "remember.superseded[].reason",
    "(remember|cross_connect).warnings[]",
)


def _in(difference: Difference, dataset: str, pattern: str) -> bool:
    return difference.call.arguments.get("dataset") == dataset and difference.at(pattern)


def _added(d: Difference) -> bool:
    """A key, a tool or an optional argument. Never a row."""
    if d.at("tools.*.required"):
        return d.theirs is True and d.ours is False
    if d.is_only_ours("tools.*.fields.*"):
        return not d.ours["required"]
    return d.theirs == ABSENT and not d.at("*[]")


def _own_wording(d: Difference) -> bool:
    if d.at("*.(facts[].fact|relations[].fact)") and ": When taken: " in d.theirs:
        return d.ours.replace(": do ", ": When taken: ") + "." == d.theirs
    if d.at("*.facts[].(description|fact|text)") and isinstance(d.theirs, str):
        return re.sub(r"(: )?Lesson '.*' applies to .*", "", d.theirs) == d.ours
    is_text = isinstance(d.ours, str) and isinstance(d.theirs, str) and d.ours != ABSENT
    return is_text and any(map(d.at, _PROSE))


def _unrelated(d: Difference) -> bool:
    """A row that memoose returns, though it does not name what was asked for."""
    if not d.is_only_theirs(_FOUND):
        return False
    said = [d.theirs.get(key) or "" for key in ("name", "fact", "text", "summary", "content")]
    subject = re.sub("^(why|rules on) ", "", d.call.arguments["query"])
    return not re.search(rf"(?<!\w){re.escape(subject)}(?!\w)", " ".join(said), re.IGNORECASE)


def _wider(d: Difference) -> bool:
    """A turn, or a row in a list that memoose leaves empty in that mode."""
    if d.is_only_ours("recall.session_turns[]"):
        return True
    if d.is_only_theirs(_FOUND) and d.call.ours["mode"] == "session":  # so we did not fall back
        return not d.call.theirs["session_turns"] and bool(d.call.ours["session_turns"])
    return d.is_only_ours(_FOUND) and not d.call.theirs[d.path[len("recall.") : -len("[]")]]


def _lesson_summary(d: Difference) -> object:
    if d.is_only_theirs("recall.summaries[]"):
        return str(d.theirs["source"]).startswith("session:")
    summary = d.ours["summary"] if d.is_only_ours("recall.summaries[]") else d.ours
    return d.at("recall.(chunks[].summary|summaries[])") and re.match(r"Lesson \d+$", str(summary))


def _fuller(d: Difference) -> bool:
    if d.is_only_ours("history.events[]"):
        return d.ours["action"] == "mark_contradiction"
    if d.is_only_ours("contradiction_candidates.(facts|hotspots|hotspots[].facts)[]"):
        return d.ours.get("relation") == "mentions" or len(d.call.ours["facts"]) > _THEIR_FACTS_MAX
    return False


def _other_hotspot(d: Difference) -> bool:
    """An older value, a hotspot that the call did not add to, or the warning if all are such.

    A list, such as what a system uses, is no hotspot of ours.
    """
    if d.is_only_theirs("contradiction_candidates.hotspots[]"):
        return _is_list(d.theirs)
    if d.is_only_theirs("remember.hotspots[].facts[]"):
        spot = f"{d.theirs['subject']} --{d.theirs['relation']}"
        shown = {each["subject_relation"]: len(each["facts"]) for each in d.call.ours["hotspots"]}
        return shown[spot] == HOTSPOT_FACTS_REPORTED_MAX
    if not d.is_only_theirs("(remember|cross_connect).(hotspots|warnings)[]"):
        return False
    relations = d.call.arguments.get("relations", [])
    stated = {f"{each['source']} --{each['name']}".lower() for each in relations}
    spots = [d.theirs] if d.at("*.hotspots[]") else d.call.theirs["hotspots"]
    rivalries = {spot["subject_relation"].lower() for spot in spots if not _is_list(spot)}
    return bool(spots) and not stated & rivalries


def _is_list(hotspot: dict[str, Any]) -> bool:
    return not hotspot["subject_relation"].endswith(("--owned_by", "--run_by"))


RULES: Rules = {
    "additions": _added,
    "iso-times": lambda d: (
        d.path.rpartition(".")[2] in NOISE.times
        and (type(d.ours), type(d.theirs)) == (str, float)
        and d.ours.endswith("Z")
    ),
    "own-wording": _own_wording,
    "budget": lambda d: d.is_only_theirs(_FOUND) and d.call.ours.get("truncated"),
    "relevance-floor": _unrelated,
    "wider-recall": _wider,
    "event-payloads": lambda d: d.at("history.events[].(actor|payload.*)"),
    "source-as-evidence": lambda d: (
        d.at("*.evidence") and re.fullmatch(r"meeting \d+|memify:cross_connect", str(d.ours))
    ),
    "lesson-summary": _lesson_summary,
    "fuller-answers": _fuller,
    "own-hotspots": _other_hotspot,
    "what-was-used": lambda d: (
        (d.at("*.embedder") and d.theirs == "fastembed")
        or (d.at("*.applies_to[]") and d.ours.lower() == d.theirs)
        or (d.at("recall.mode") and (d.ours, d.theirs) == ("hybrid", "session"))
        or (d.at("*.ontology_sources[].format") and (d.ours, d.theirs) == ("turtle", "auto"))
    ),
    "project-dataset": lambda d: d.at("list_datasets.default") and d.ours[:-8] == d.theirs[:-8],
    "refused-mistakes": lambda d: (
        d.only_we_refuse("remember", "'last spring' is not a time")
        or d.only_we_refuse("dismiss_candidate", "is not a candidate's key")
        or d.only_we_refuse("forget", "there is no entity 'nobody'")
    ),
    "optional-arguments": lambda d: _in(d, "retry", "(history|remember)") and not refusal(d.ours),
    "retries": lambda d: _in(d, "retry", "*.mentions") and (d.ours, d.theirs) == (1, 2),
    "lone-entities": lambda d: (
        d.is_only_theirs("remember.warnings[]") and d.theirs.startswith("No relations given")
    ),
    "corrections": lambda d: _in(d, "corrections", "remember.entities[].(type|description)"),
    "terms": lambda d: _in(d, "terms", "remember.relations[].new") and d.ours,
    "aliases": lambda d: d.ours == "" and str(d.theirs).startswith(" Also known as "),
    "dismissals-hold": lambda d: (
        _in(d, "upkeep", "remember.(hotspots|warnings)[]")
        and d.ours == ABSENT
        and d.call.arguments["entities"][-1]["name"] == "Cy"
    ),
    "forgotten-outcomes": lambda d: (
        _in(d, "ends", "*.outcomes.succeeded") and (d.ours, d.theirs) == (0, 2)
    ),
    "outcome-counts-once": lambda d: (
        _in(d, "ends", "*.outcomes.succeeded") and (d.ours, d.theirs) == (1, 2)
    ),
}
PEER = Peer("memoose", "full", NOISE, RULES, script, PROBES)
