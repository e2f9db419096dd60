"""How well and how fast `recall` finds passages of past conversations, with shipped defaults.

    python benchmarks/conversation_recall.py PATH/TO/beam

Each chat becomes the Claude Code logs of a project of its own, all in one archive. Recall@k is the
share of a question's evidence among the first k passages, averaged over the questions. The time is
that of a warm recall in a project with 300 notes, against the same recall with no archive.
"""

import argparse
import json
import subprocess
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean, median

from chats import Chat, read_chats
from scratch import scratch_home

from mnemolog.commands import Memory

NOTES = 300
UNRELATED = (
    "what is the capital of Australia",
    "how long should sourdough rise",
    "who won the 1998 world cup",
    "symptoms of vitamin D deficiency",
    "when do humpback whales migrate",
    "best time to prune apple trees",
    "which opera did Verdi write last",
    "how do I change a bicycle tyre",
    "xqzv blorft wug",
    "why did the Roman empire fall",
)


def write_logs(chat: Chat, project: Path, config: Path) -> dict[tuple[str, int], str]:
    """Return each turn's label by its log's session id and its place there."""
    subprocess.run(["git", "init", "-q", str(project)], check=True)
    folder = config / "projects" / str(project).replace("/", "-")
    folder.mkdir(parents=True)
    logs, labels = defaultdict[str, list[str]](list), dict[tuple[str, int], str]()
    for turn in chat.turns:
        session = f"{chat.name}-{turn.session}".replace(" ", "-")
        labels[session, len(logs[session])] = turn.label
        record = {
            "type": turn.role,
            "uuid": f"{chat.name}-{turn.label}",
            "sessionId": session,
            "cwd": str(project),
            "timestamp": turn.occurred_at,
            "message": {"role": turn.role, "content": [{"type": "text", "text": turn.text}]},
        }
        logs[session].append(json.dumps(record) + "\n")
    for session, lines in logs.items():
        (folder / f"{session}.jsonl").write_text("".join(lines))
    return labels


def quality(
    chats: list[Chat], home: Path, labels: dict[tuple[str, int], str], model: str | None
) -> str:
    shares, answered = defaultdict[int, list[float]](list), 0
    for chat in chats:
        memory = Memory(home / "data", project_dir=home / chat.name, model=model)
        sessions = {s.pointer: s.session_id for s in memory.list_recent_sessions().sessions}
        for question in chat.questions:
            rows = memory.recall(question.text, mode="conversations").conversations
            places = (row.pointer.rpartition("/") for row in rows)
            found = [labels[sessions[pointer], int(place)] for pointer, _, place in places]
            for k in (3, 10):
                shares[k].append(len(question.evidence & {*found[:k]}) / len(question.evidence))
        answered += sum(bool(memory.recall(query).conversations) for query in UNRELATED)
    figures = ", ".join(f"@{k} {100 * mean(each):.1f}" for k, each in shares.items())
    unrelated = f"{answered} of {len(UNRELATED) * len(chats)} unrelated queries got a passage"
    return f"{figures} on {len(shares[3])} questions; {unrelated}"


def slowdown(chat: Chat, home: Path) -> str:
    memories = [Memory(home / name, project_dir=home / chat.name) for name in ("data", "bare")]
    memories[1].exclude_transcripts(add=["claude"])
    seconds = [list[float](), list[float]()]
    for memory in memories:
        for turn in chat.turns[:NOTES]:
            memory.remember(source_text=turn.text[:200])
        memory.index()
    for question in 3 * chat.questions:
        for memory, times in zip(memories, seconds, strict=True):
            began = time.process_time()
            memory.recall(question.text)
            times.append(time.process_time() - began)
    both, bare = map(median, seconds)
    return f"{1000 * both:.1f} ms of CPU against {1000 * bare:.1f}: {both / bare:.2f} times"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="BEAM's or LoCoMo's chats")
    chats = read_chats(parser.parse_args().folder)
    if not chats:
        parser.error("that folder holds no chats; give the path to BEAM's or LoCoMo's files")
    with scratch_home() as home:
        labels = dict[tuple[str, int], str]()
        for chat in chats:
            labels |= write_logs(chat, home / chat.name, home / ".claude")
        Memory(home / "data").reindex()
        print("Words alone:", quality(chats, home, labels, "none"))
        Memory(home / "data").index()  # as the background does
        print("Default:", quality(chats, home, labels, None))
        print("Warm recall:", slowdown(max(chats, key=lambda chat: len(chat.turns)), home))


if __name__ == "__main__":
    main()
