"""Reads labelled chats: LoCoMo (Maharana et al. 2024) and BEAM, with their authors' labels."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Turn:
    label: str
    session: str
    role: str
    text: str
    speaker: str | None = None
    occurred_at: str | None = None


@dataclass(frozen=True)
class Question:
    text: str
    evidence: frozenset[str]
    category: str


@dataclass(frozen=True)
class Chat:
    name: str
    turns: list[Turn]
    questions: list[Question]


_LOCOMO_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "inference", 4: "single-hop"}


def read_chats(folder: Path) -> list[Chat]:
    """Whichever of the two layouts the folder has."""
    beam = [_beam(path.parent) for path in sorted(folder.glob("*/chat.json"))]
    return beam or [_locomo(path) for path in sorted(folder.glob("*.json"))]


def _locomo(path: Path) -> Chat:
    data = json.loads(path.read_text())
    turns: list[Turn] = []
    for session in (key for key in data if re.fullmatch(r"session_\d+", key)):
        began = datetime.strptime(data[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(
            tzinfo=UTC
        )
        for turn in data[session]:
            text = " ".join(filter(None, (turn["text"], turn.get("blip_caption"))))
            role = "user" if turn["speaker"] == data["speaker_a"] else "assistant"
            turns.append(
                Turn(turn["dia_id"], session, role, text, turn["speaker"], began.isoformat())
            )
    questions = [
        Question(each["question"], _dialogue_ids(each["evidence"]), _LOCOMO_CATEGORIES[category])
        for each in data["qa"]
        if (category := each["category"]) in _LOCOMO_CATEGORIES
    ]
    return _answerable(path.stem, turns, questions)


def _dialogue_ids(evidence: list[str]) -> frozenset[str]:
    found = re.findall(r"D:?(\d+):(\d+)", " ".join(evidence))
    return frozenset(f"D{int(session)}:{int(turn)}" for session, turn in found)


def _beam(folder: Path) -> Chat:
    turns: list[Turn] = []
    for batch in json.loads((folder / "chat.json").read_text()):
        day = None
        for message in _leaves(batch["turns"]):
            if anchor := message.get("time_anchor"):
                day = datetime.strptime(anchor, "%B-%d-%Y").replace(tzinfo=UTC).isoformat()
            text = message["content"].partition("->->")[0].strip()
            session = f"batch {batch['batch_number']}"
            turns.append(Turn(str(message["id"]), session, message["role"], text, occurred_at=day))
    questions = [
        Question(each["question"], frozenset(map(str, _ids(each.get("source_chat_ids")))), category)
        for category, listed in json.loads((folder / "probing_questions.json").read_text()).items()
        for each in listed
    ]
    return _answerable(folder.name, turns, questions)


def _leaves(nested: Any) -> Iterator[Any]:
    if isinstance(nested, list):
        for each in nested:
            yield from _leaves(each)
    else:
        yield nested


def _ids(nested: Any) -> Iterator[int]:
    for leaf in _leaves(nested):
        if isinstance(leaf, dict):
            yield from _ids(list(leaf.values()))
        elif leaf is not None:
            yield leaf


def _answerable(name: str, turns: list[Turn], questions: list[Question]) -> Chat:
    """Drops evidence that names no turn, and questions that are left with none."""
    turns = [turn for turn in turns if turn.text]
    labels = {turn.label for turn in turns}
    kept = (Question(q.text, q.evidence & labels, q.category) for q in questions)
    return Chat(name, turns, [question for question in kept if question.evidence])
