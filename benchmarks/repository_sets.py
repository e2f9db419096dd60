"""Loads the sets in `repositories/`, and builds made-up repositories of any size."""

import base64
import gzip
import json
import random
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import corpus
import task_sets
from scratch import CACHE

FOLDER = Path(__file__).resolve().parent / "repositories"
SETS = ("spinnaker", "fastify", "go-git", "flask")
HELD_OUT = ("go-git", "flask")
_ARCHIVES = {
    "fastify": {"name": "fastify", "version": "4.28.1", "kind": "npm"},
    "flask": {"name": "flask", "version": "3.0.3", "kind": "sdist"},
}
_FIXTURES = "golang-github-go-git-go-git-fixtures-dev"
_PACKS_AND_HEADS = {
    "spinnaker": (
        "f2e0a8889a746f7600e07d2246a2e29a72f696be",
        "06ce06d0fc49646c4de733c45b7788aabad98a6f",
    ),
    "go-git": (
        "3559b3b47e695b33b0913237a4df3357e739831c",
        "e8788ad9165781196e917292d6055cba1d78664e",
    ),
}
_SECTIONS, _SECTION_SENTENCES, _COMMIT_SENTENCES = 8, 9, 3


def git(folder: Path, *arguments: str, sent: bytes | None = None) -> str:
    command = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    done = subprocess.run(
        [*command, *arguments], cwd=folder, input=sent, stdout=subprocess.PIPE, check=True
    )
    return done.stdout.decode(errors="replace")


def questions(name: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (FOLDER / f"{name}.jsonl").read_bytes().splitlines()]


def check_out(name: str, folder: Path) -> None:
    if name in _ARCHIVES:
        task_sets.unpack(_ARCHIVES[name], CACHE / name, folder)
        git(folder, "commit", "-qm", "Import the release")
        return
    pack, head = _PACKS_AND_HEADS[name]
    git(folder.parent, "init", "-q", folder.name)
    git(folder, "index-pack", "--stdin", sent=_fixture_pack(pack))
    git(folder, "reset", "-q", "--hard", head)


def _fixture_pack(pack: str) -> bytes:
    """The fixtures hold each pack in a Go string, zipped and in base 64."""
    downloads = CACHE / "go-git-fixtures"
    if not (kept := downloads / f"{pack}.pack").exists():
        downloads.mkdir(parents=True, exist_ok=True)
        if not any(downloads.glob("*.deb")):
            subprocess.run(["apt-get", "download", "-qq", _FIXTURES], cwd=downloads, check=True)
        with tempfile.TemporaryDirectory() as unpacked:
            subprocess.run(["dpkg-deb", "-x", next(downloads.glob("*.deb")), unpacked], check=True)
            source = next(Path(unpacked).rglob("data.go")).read_text()
        (encoded,) = re.findall(rf'"/data/pack-{pack}\.pack": {{[^`]*`([^`]*)`', source)
        kept.write_bytes(gzip.decompress(base64.b64decode(encoded)))
    return kept.read_bytes()


def build(folder: Path, commits: int, documents: int) -> None:
    """Each commit changes a source file, and the first ones each add a document of about 8 KB."""
    git(folder.parent, "init", "-q", "-b", "main", folder.name)
    git(folder, "fast-import", "--quiet", sent="".join(_history(commits, documents)).encode())
    git(folder, "reset", "-q", "--hard")


def _history(commits: int, documents: int) -> Iterator[str]:
    needed = commits * (1 + _COMMIT_SENTENCES) + documents * _SECTIONS * (1 + _SECTION_SENTENCES)
    facts, chance = iter(corpus.facts(needed)), random.Random(1)

    def passage(sentences: int) -> str:
        title = next(facts).sentence.partition(":")[0]
        return f"{title}\n\n" + "".join(f"{next(facts).sentence}.\n" for _ in range(sentences))

    def data(text: str) -> str:
        return f"data {len(text.encode())}\n{text}\n"

    for number in range(commits):
        author, seconds = f"author{chance.randrange(20)}", 1_600_000_000 + 3_600 * number
        yield f"commit refs/heads/main\ncommitter {author} <{author}@example.com> {seconds} +0000\n"
        yield data(passage(_COMMIT_SENTENCES))
        part, module = divmod(chance.randrange(commits // 10), 30)
        yield f"M 644 inline src/part{part}/module{module}.py\n" + data(f"VERSION = {number}\n")
        if number < documents:
            text = "\n#".join(f"# {passage(_SECTION_SENTENCES)}" for _ in range(_SECTIONS))
            yield f"M 644 inline docs/topic{number // 20}/page{number}.md\n" + data(text)
