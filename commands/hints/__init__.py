"""Chooses what memory volunteers for a prompt, from the text index and the graph alone."""

from ...projections.fulltext.search import stems
from ..call import Call
from ..clocks import Clocks
from ..workspace import USER_DATASET
from .items import Hint, items_at

__all__ = ["HINTS_MAX", "Hint", "hints"]

HINTS_MAX = 4
PROMPT_CHARS_MAX = 6_000


def hints(call: Call, prompt: str) -> list[Hint]:
    """The few facts, rules and lessons that bear on the prompt, best first. Often none."""
    words, scores = stems(prompt[:PROMPT_CHARS_MAX]), dict[Hint, float]()
    for name in dict.fromkeys((call.dataset().name, USER_DATASET)):
        dataset = call.dataset(name)
        head, _ = call.locate(dataset, Clocks())
        if not head.seq:
            continue
        text = dataset.indexes.text(head)
        with call.reading(name) as scene:
            for kind in ("fact", "rule", "chunk"):
                for (id, _), score in text.search(words, kind, scene.state.seqs, 12).items():
                    for item in items_at(scene, kind, id):
                        if len({*words} & {*stems(item.hint.text)}) > 1:
                            scores[item.hint] = score
    return sorted(scores, key=lambda hint: -scores[hint])[:HINTS_MAX]
