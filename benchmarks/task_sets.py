"""Loads the sets in `tasks/`: a real project's files, and the memories that were written of it."""

import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from typing import Any

from scratch import CACHE

from mnemolog.commands import Memory

FOLDER = Path(__file__).resolve().parent / "tasks"
SETS = ("tuning", "held_out_python", "held_out_web")
_FOR_ALL = ("evidence", "on_file", "on_command", "on_error", "when")


def read_lines(name: str, file: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (FOLDER / name / file).read_text().splitlines()]


def unrelated_prompts(name: str) -> list[str]:
    return (FOLDER / name / "unrelated.txt").read_text().splitlines()


def check_out(name: str, folder: Path) -> None:
    unpack(json.loads((FOLDER / name / "project.json").read_text()), CACHE / name, folder)


def unpack(project: dict[str, str], downloads: Path, folder: Path) -> None:
    """Unpacks a project into a new git repository. Its archive is downloaded once."""
    if not any(downloads.glob("*gz")):
        downloads.mkdir(parents=True, exist_ok=True)
        pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--no-binary", ":all:"]
        command, mark = (["npm", "pack", "-s"], "@") if project["kind"] == "npm" else (pip, "==")
        wanted = project["name"] + mark + project["version"]
        subprocess.run([*command, wanted], cwd=downloads, check=True)
    with tarfile.open(next(downloads.glob("*gz"))) as archive:
        archive.extractall(unpacked := folder.with_suffix(".unpacked"), filter="data")
    shutil.move(next(unpacked.iterdir()), folder)
    for arguments in (["init", "-q"], ["add", "-A"]):
        subprocess.run(["git", *arguments], cwd=folder, check=True)


def fill(name: str, memory: Memory) -> dict[str, str]:
    """Stores the set's memories, and returns the label of each id."""
    labels = {_store(memory, row): row["label"] for row in read_lines(name, "memories.jsonl")}
    memory.index()
    return labels


def _store(memory: Memory, row: dict[str, Any]) -> str:
    def entity(typed: str) -> dict[str, Any]:
        return dict(zip(("name", "type"), typed.rsplit(":", 1), strict=True))

    def given(*keys: str) -> dict[str, Any]:
        return {key: row[key] for key in keys if key in row}

    def remember(**arguments: object) -> dict[str, Any]:
        return memory.call("remember", arguments | given(*_FOR_ALL))

    match row["kind"]:
        case "fact":
            ends = [entity(row["source"]), entity(row["target"])]
            fact = {"source": ends[0]["name"], "name": row["relation"], "target": ends[1]["name"]}
            fact |= given("description", "condition", "advice", "pitfall")
            return remember(entities=ends, relations=[fact])["relations"][0]["id"]
        case "note":
            return remember(source_text=row["text"], **given("summary"))["note_id"]
        case "observation":
            seq = remember(entities=[entity(row["entity"]) | {"observations": [row["text"]]}])[
                "seq"
            ]
            events = memory.log(as_of=f"@{seq}").events
            return next(event.ref_id for event in events if event.action == "observe")
        case "rule":
            entry = {"session_id": "earlier", "section": row["section"], "content": row["text"]}
            return str(memory.call("session_set_context", entry)["seq"])
        case _:
            lesson = given("title", "text", "applies_to", "evidence")
            return memory.call("publish_lessons", {"lessons": [lesson]})["published"][0]["id"]
