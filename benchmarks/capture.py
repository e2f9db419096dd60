"""How well the prompt hook tells a request to remember from other talk.

    python benchmarks/capture.py

The prompts in `capture.tsv` are model-written and model-labelled. `+` marks one that asks for
something to be kept beyond the task, in any words.
"""

from pathlib import Path

from mnemolog.commands.review.requests import memory_requests


def main() -> None:
    rows = (
        line.split("\t") for line in Path(__file__).with_suffix(".tsv").read_text().splitlines()
    )
    labels = {prompt.replace("\\n", "\n"): label == "+" for label, prompt in rows}
    asking = {prompt for prompt, asks in labels.items() if asks}
    found = set(filter(memory_requests, labels))
    for prompt in sorted(found ^ asking):
        print("missed" if prompt in asking else "wrong ", repr(prompt))
    right = len(found & asking)
    print(f"{len(labels)} prompts: precision {right}/{len(found)}, recall {right}/{len(asking)}")


if __name__ == "__main__":
    main()
