"""Seeded talk between a person and a coding agent: prompts, answers, tool calls and their output.

Words and identifiers follow Zipf's law, and each session dwells on a few names and files. The
sentences mean nothing, so they compress less well than real ones do.
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

_COMMON = (
    "the to a and of in is it that for this with on not be we so as but if now when from are was"
    " test file error function run change fix add return value call check use code type read"
    " should will why line name data request config build fail pass update import module path"
    " server client cache retry timeout query index schema token lock thread queue handler parse"
)
_ONSETS = "b c d f g h l m n p r s t v w br ch cl cr fl gr pl pr sh sp st th tr"
_RHYMES = "a e i o u an ar at el en er es et ic id il in it ol on or ow ul un ur"
_ENDINGS = ("", "", "", "", "s", "ed", "ing", "er", "tion")
_CODE = (
    "def {0}(self, {1}, {2}=None):",
    "    if {0} is None or not self.{1}:",
    '        raise ValueError("{3} {4} {5}")',
    "    {0} = self.{1}.get({2})",
    "    for {0} in {1}({2}):",
    "    return {0}({1}, {2})",
    "    # {3} {4} {5}",
    "from {3}.{4} import {0}",
    "",
)
LINES_PER_OUTPUT_MAX = 600


@dataclass(frozen=True)
class Said:
    kind: Literal["prompt", "answer", "reasoning", "shell", "read", "edit", "result"]
    text: str
    file: str = ""


class Zipf:
    def __init__(self, chance: random.Random, items: list[str]) -> None:
        self._chance, self._items = chance, items
        self._weights = list(accumulate(1 / (rank + 2.7) for rank in range(len(items))))

    def draw(self, count: int) -> list[str]:
        return self._chance.choices(self._items, cum_weights=self._weights, k=count)


class Talk:
    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        syllables = [onset + rhyme for onset in _ONSETS.split() for rhyme in _RHYMES.split()]
        coined = [
            "".join(chance.choices(syllables, k=1 + (rank > 300) + (rank > 15_000)))
            + chance.choice(_ENDINGS)
            for rank in range(50_000)
        ]
        self._words = Zipf(chance, _COMMON.split() + coined)
        stems = Zipf(chance, coined[:5_000])
        self._names = Zipf(chance, [self._identifier(stems) for _ in range(100_000)])
        self._topic = self._names
        self._files: list[str] = []

    def session(self) -> Iterator[list[Said]]:
        """Turns without end, each from a prompt to its answer."""
        self._topic = Zipf(self._chance, self._names.draw(300))
        self._files = [f"src/{self._words.draw(1)[0]}/{name}.py" for name in self._names.draw(12)]
        while True:
            turn = [Said("prompt", self._prose(20))]
            for _ in range(int(self._chance.expovariate(1 / 4))):
                if self._chance.random() < 0.25:
                    turn.append(Said("reasoning", self._prose(35)))
                if self._chance.random() < 0.3:
                    turn.append(Said("answer", self._prose(15)))
                turn += self._tool_use()
            yield [*turn, Said("answer", self._prose(70))]

    def keywords(self, text: str) -> str:
        """One to three of a text's words, as someone who remembers it would search for it."""
        words = sorted({word.strip("`.").lower() for word in text.split()} - {*_COMMON.split()})
        return " ".join(self._chance.sample(words, min(len(words), self._chance.randint(1, 3))))

    def _identifier(self, stems: Zipf) -> str:
        first, *rest = stems.draw(self._chance.randint(1, 3))
        if self._chance.random() < 0.7:
            return "_".join([first, *rest])
        return first + "".join(map(str.title, rest))

    def _length(self, median: int) -> int:
        return min(LINES_PER_OUTPUT_MAX, 1 + int(median * self._chance.lognormvariate(0, 0.9)))

    def _prose(self, median_words: int) -> str:
        words = self._words.draw(self._length(median_words) + 2)
        for name in self._topic.draw(len(words) // 15):
            words[self._chance.randrange(len(words))] = f"`{name}`"
        sentences = (" ".join(words[start : start + 13]) for start in range(0, len(words), 13))
        return " ".join(f"{each[0].upper()}{each[1:]}." for each in sentences)

    def _code(self, median_lines: int) -> list[str]:
        return [
            line.format(*self._topic.draw(3), *self._words.draw(3))
            for line in self._chance.choices(_CODE, k=self._length(median_lines))
        ]

    def _tool_use(self) -> list[Said]:
        chance, name = self._chance, self._topic.draw(1)[0]
        file, roll = chance.choice(self._files), chance.random()
        if roll < 0.3:
            call = Said("read", "", file)
            lines = [f"{number:6}\t{line}" for number, line in enumerate(self._code(35), 1)]
        elif roll < 0.55:
            call, lines = Said("edit", "\n".join(self._code(8)), file), [f"Updated {file}"]
        elif roll < 0.8:
            call = Said("shell", f"rg -n {name} src")
            lines = [
                f"{chance.choice(self._files)}:{chance.randrange(900)}:{line}"
                for line in self._code(7)
            ]
        else:
            call = Said("shell", f"pytest -v -k {name}")
            lines = [
                f"tests/test_{name}.py::test_{case} {'FAILED' if index % 9 == 4 else 'PASSED'}"
                for index, case in enumerate(self._topic.draw(self._length(10)))
            ]
            lines.append(f"{len(lines)} ran in {chance.random() * 9:.2f}s")
        return [call, Said("result", "\n".join(lines).strip() or "No matches", file)]
