"""How many made-up secrets masking catches, and how many ordinary lines it alters.

    python benchmarks/masking.py [--show] [PATH...]

Each path is a file or a folder of agent logs or of source code.
"""

import argparse
import json
import random
import string
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from masking_settings import SETTINGS

from mnemolog.ledger.secrets import Masker

CAUGHT_MIN = 0.98
ALTERED_PER_10_000_MAX = 1
SAMPLES = 40
LEAK_CHARS = 5
"""A secret counts as caught if no run of this many of its characters is left."""
SUFFIXES = (".jsonl", ".json", ".md", ".yaml", ".py", ".js", ".ts", ".go", ".rs", ".sh", ".h")

ALNUM = string.ascii_letters + string.digits
WORDS = ["amber", "bishop", "cobalt", "dragon", "falcon", "hunter", "maple", "quartz", "summer"]


class Secrets:
    """Makes up secrets of each sort that a setting can ask for."""

    def __init__(self, seed: int) -> None:
        self.chance = random.Random(seed)

    def chars(self, alphabet: str, count: int) -> str:
        return "".join(self.chance.choices(alphabet, k=count))

    def password(self) -> str:
        chance, words = self.chance, self.chance.sample(WORDS, 3)
        return chance.choice(
            [
                self.chars(ALNUM, chance.randint(10, 24)),
                self.chars(ALNUM, 1) + self.chars(ALNUM + "!#%*+^_-", chance.randint(11, 20)),
                f"{words[0].title()}{chance.randrange(10, 2030)}{chance.choice('!#*')}",
                f"{words[0]}{chance.randrange(1, 100)}",
                f"{words[0].title()}{words[1].title()}{chance.randrange(100)}",
                "-".join(words),
            ]
        )

    def token(self) -> str:
        hexes = [self.chars("0123456789abcdef", count) for count in (8, 4, 4, 4, 12)]
        return self.chance.choice(
            [
                self.chars("0123456789abcdef", self.chance.choice([32, 40, 64])),
                self.chars(ALNUM, self.chance.randint(20, 48)),
                self.chars(ALNUM + "-_", 43),
                self.chars(ALNUM + "+/", 43) + "=",
                self.chars(string.ascii_lowercase + string.digits, 32),
                "-".join(hexes),
            ]
        )

    def url_token(self) -> str:
        return self.token().replace("/", "%2F")

    def provider(self) -> str:
        safe, hexes = ALNUM + "-_", "0123456789abcdef"
        start, end, alphabet, count = self.chance.choice(
            [
                ("gh", "p_", ALNUM, 36),
                ("github", "_pat_", ALNUM + "_", 82),
                ("gl", "pat-", safe, 20),
                ("AK", "IA", string.ascii_uppercase + "234567", 16),
                ("sk", "-ant-api03-", safe, 95),
                ("sk", "-proj-", safe, 156),
                ("sk", "_live_", ALNUM, 24),
                ("xo", "xb-2048-4096-", ALNUM, 24),
                ("AI", "za", safe, 35),
                ("h", "f_", string.ascii_letters, 34),
                ("np", "m_", ALNUM, 36),
                ("do", "p_v1_", hexes, 64),
                ("sh", "pat_", hexes, 32),
                ("hv", "s.", safe, 90),
                ("gs", "k_", ALNUM, 52),
                ("GOC", "SPX-", safe, 28),
            ]
        )
        return start + end + self.chars(alphabet, count)


WRAPPINGS: tuple[Callable[[str], str], ...] = (
    lambda text: text,
    lambda text: f"Here is what I have:\n{text}\nWhy does it fail?",
    lambda text: json.dumps({"content": f"# settings\n{text}\n"}),
    lambda text: "".join(f"{n:6}\t{line}\n" for n, line in enumerate(text.split("\n"), 7)),
)


def missed(settings: list[str], seed: int) -> Iterator[str]:
    """Yields the setting of each secret that is still there, whole or in part."""
    secrets = Secrets(seed)
    for setting in settings:
        sort = next(
            s for s in ("password", "token", "url_token", "provider") if f"«{s}»" in setting
        )
        for sample in range(SAMPLES):
            secret, wrap = getattr(secrets, sort)(), WRAPPINGS[sample % len(WRAPPINGS)]
            masked = Masker().text(wrap(setting.replace(f"«{sort}»", secret)))
            runs = (secret[n : n + LEAK_CHARS] for n in range(len(secret) - LEAK_CHARS + 1))
            if any(run in masked and run not in wrap(setting) for run in runs):
                yield setting


def texts_in(path: Path) -> Iterator[str]:
    """Yields the strings of a JSON log, and any other file whole."""
    content = path.read_text(errors="replace")
    if not path.suffix.startswith(".json"):
        yield content
        return
    for document in content.split("\n") if path.suffix == ".jsonl" else [content]:
        try:
            yield from strings_in(json.loads(document))
        except ValueError:
            yield document


def strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def altered(root: Path) -> tuple[int, list[str]]:
    """Returns the number of lines that are not blank, and those that masking changes."""
    count, changed = 0, list[str]()
    for path in [root] if root.is_file() else sorted(root.rglob("*")):
        if path.suffix in SUFFIXES and path.is_file():
            for text in texts_in(path):
                lines = [line for line in text.split("\n") if line.strip()]
                count += len(lines)
                if (masked := Masker().text(text)) != text:
                    kept = set(masked.split("\n"))
                    changed += (line for line in lines if line not in kept)
    return count, changed


def show(lines: list[str]) -> None:
    for line, count in Counter(line.strip() for line in lines).most_common():
        print(f"  {count:4} {line[:150]!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="list what is missed or altered")
    options = parser.parse_args()
    misses, total = list(missed(SETTINGS, options.seed)), len(SETTINGS) * SAMPLES
    rate = 1 - len(misses) / total
    verdict = "" if rate >= CAUGHT_MIN else ", missed"
    print(f"{rate:.3f} of {total:,} secrets caught in {len(SETTINGS)} settings{verdict}")
    show(misses if options.show else [])
    for path in options.paths:
        count, lines = altered(path)
        rate = 10_000 * len(lines) / max(count, 1)
        verdict = "" if rate < ALTERED_PER_10_000_MAX else ", missed"
        print(f"{path}: {len(lines):,} of {count:,} lines altered, {rate:.2f} in 10,000{verdict}")
        show(lines if options.show else [])


if __name__ == "__main__":
    main()
