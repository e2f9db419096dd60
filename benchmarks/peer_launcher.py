"""Starts a peer, in its own environment, on the embedding model that Mnemolog uses.

Left alone, each would pick another model, or fall back to hashing words.
"""

import os
import re
import sys
from functools import cache
from importlib import import_module

MODEL = "Xenova/all-MiniLM-L6-v2"


def teach_fastembed_the_model() -> None:
    described = import_module("fastembed.common.model_description")
    import_module("fastembed").TextEmbedding.add_custom_model(
        MODEL,
        described.PoolingType.MEAN,
        True,
        described.ModelSource(hf=MODEL),
        384,
        model_file=os.environ["PEER_MODEL_FILE"],
    )


def sum_words() -> None:
    """A text's vector becomes the sum of its words', as in synthetic.py, which loads sooner."""
    model = import_module("fastembed").TextEmbedding
    real = model.embed
    word = cache(lambda self, word: next(iter(real(self, [word]))))

    def embed(self: object, texts: list[str], *others: object, **options: object) -> list[object]:
        texts = [texts] if isinstance(texts, str) else texts
        sums = [sum(word(self, w) for w in re.findall(r"[a-z]+", t) or [""]) for t in texts]
        return [total / (total @ total) ** 0.5 for total in sums]

    model.embed = lambda *arguments, **options: iter(embed(*arguments, **options))


def launch(peer: str, arguments: list[str]) -> int:
    teach_fastembed_the_model()
    if os.environ.get("PEER_SUMS_WORDS"):
        sum_words()
    if peer == "mnestic-mcp":
        return import_module("mnestic_mcp.cli").main(["--model", MODEL, *arguments])
    # memoose has no setting for the model: it is its embedder's default argument.
    import_module("memoose.store.embeddings").FastembedEmbedder.__init__.__defaults__ = (MODEL,)
    return import_module("memoose.cli.main").main(arguments)


if __name__ == "__main__":
    sys.exit(launch(sys.argv[1], sys.argv[2:]))
