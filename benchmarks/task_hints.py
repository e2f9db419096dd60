"""Whether the memories that a task needs reach the agent through the prompt and tool hooks.

    python benchmarks/task_hints.py [SET ...] [--show] [--words]

Each task is a conversation of its own, with no briefing at its start. The hooks get Claude Code's
payloads. tasks/README.md says how the sets were made. Never fit on a held-out set, or read its
mistakes.
"""

import argparse
import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

import task_sets
from scratch import scratch_home

from mnemolog.cli.hooks.handlers import answers
from mnemolog.cli.hooks.request import Request
from mnemolog.commands import Memory
from mnemolog.commands.hints.hint_log import HINTS_MAX


def tool_payload(call: dict[str, Any], project: Path) -> dict[str, object]:
    if "path" in call:
        given: dict[str, object] = {"file_path": str(project / call["path"])}
        if lines := call.get("lines"):
            given |= {"offset": lines[0], "limit": lines[1] - lines[0] + 1}
        return {"tool_name": call["tool"].title(), "tool_input": given, "tool_response": {}}
    output, code = call.get("output", ""), call.get("exit_code")
    end = (
        {"error": f"Exit code {code}\n{output}"} if code else {"tool_response": {"stdout": output}}
    )
    return {"tool_name": "Bash", "tool_input": {"command": call["command"]}, **end}


def measure(name: str, home: Path, *, show: bool) -> None:
    task_sets.check_out(name, project := home / name)
    os.environ["MNEMOLOG_PROJECT_DIR"] = str(project)
    labels = task_sets.fill(name, Memory())
    parts, wholes = Counter[str](), Counter[str]()

    def count(measure: str, part: int, whole: int = 1) -> None:
        parts[measure] += part
        wholes[measure] += whole

    def hook(event: str, conversation: str, payload: dict[str, object]) -> set[str]:
        sent = {"session_id": conversation, "cwd": str(project), **payload}
        reply = [b"", *answers(Request(event, "claude"), sent)][-1].decode()
        return {labels[id] for id in re.findall(r"\\n- \w+ (\w+): ", reply)}

    for number, task in enumerate(task_sets.read_lines(name, "tasks.jsonl")):
        given = hook("prompt", f"{name} {number}", {"prompt": task["prompt"]})
        right, needed = len(given.intersection(task["relevant"])), set(task["needed"])
        count("hints at a prompt: precision", right, len(given))
        count("hints at a prompt: recall", right, min(HINTS_MAX, len(task["relevant"])))
        count("needed memories given at the prompt", len(given & needed), len(needed))
        for step, call in enumerate(task["calls"]):
            shown = hook("tool", f"{name} {number}", payload := tool_payload(call, project))
            right = len(shown.intersection([*call["relevant"], *task["relevant"]]))
            count("hints after a tool: precision", right, len(shown))
            count("tool calls left silent", not shown)
            given |= shown
            if not call["relevant"]:
                count("unrelated tool calls left silent, in the task", not shown)
                # In a new conversation, nothing is held back for having been said.
                noise = hook("tool", f"{name} {number} {step}", payload)
                count("unrelated tool calls left silent, alone", not noise)
                if show and noise:
                    print(f"NOISE {sorted(noise)} at {call}")
        count("needed memories given by the end", len(given & needed), len(needed))
        count("share of the store given in a task", len(given), len(labels))
        for label in sorted(needed - given) if show else ():
            calls = [
                call.get("path") or call["command"]
                for call in task["calls"]
                if label in call["relevant"]
            ]
            print(f"MISSED {label} in {task['prompt'][:60]!r}, though relevant at {calls}")
    for number, prompt in enumerate(task_sets.unrelated_prompts(name)):
        count(
            "unrelated prompts left silent",
            not hook("prompt", f"{name} idle {number}", {"prompt": prompt}),
        )
    for label, whole in wholes.items():
        print(f"{name}: {label:48}{parts[label]:5} of {whole:<5}{parts[label] / (whole or 1):6.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", help=f"of {', '.join(task_sets.SETS)}; all by default")
    parser.add_argument("--show", action="store_true", help="list the misses and the noise")
    parser.add_argument("--words", action="store_true", help="go without the embedding model")
    arguments = parser.parse_args()
    with scratch_home() as home:
        if arguments.words:
            os.environ["MNEMOLOG_MODEL"] = "none"
        for name in arguments.sets or task_sets.SETS:
            measure(name, home, show=arguments.show)


if __name__ == "__main__":
    main()
