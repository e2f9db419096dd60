"""A process is killed just before each of its effects on the file system, one after another.

The steps are not marked in the source: a profile hook sees every call into C, and knows the
effects by name. What Tantivy and LMDB do within one call is left to the storm.
"""

import os
import random
import signal
import sys
from itertools import count, pairwise

import pytest

from mnemolog.commands import Memory
from support import fault_workloads
from support.children import fork, wait
from support.traces import traces

EFFECTS = {
    *("mkdir", "rmdir", "rename", "replace", "unlink", "fsync", "write", "flush"),
    *("commit", "wait_merging_threads"),
}
QUICK_STEPS_MAX = 4
"""Of a scene that has more, the quick form takes one step from each quarter."""


def steps_of(work, on_step):
    def hook(frame, event, function):
        if event == "c_call" and function.__name__ in EFFECTS:
            owner = function.__self__
            if not isinstance(owner, str | bytes):  # which have a `replace` too
                on_step(function.__name__)

    sys.setprofile(hook)
    try:
        work()
    finally:
        sys.setprofile(None)


def killed_at(step, scene):
    """Whether it was killed. The number of steps varies a little, with Tantivy's merges."""

    def work():
        memory, steps = fault_workloads.opened(), count()
        steps_of(
            lambda: scene.act(memory),
            lambda _: next(steps) == step and os.kill(os.getpid(), signal.SIGKILL),
        )

    code = wait(fork(work))
    assert code in (0, -signal.SIGKILL)
    return code != 0


def spread(total):
    if total <= QUICK_STEPS_MAX:
        return range(total)
    chance, bounds = random.Random(7), range(QUICK_STEPS_MAX + 1)
    ends = [total * number // QUICK_STEPS_MAX for number in bounds]
    return [chance.randrange(*each) for each in pairwise(ends)]


@pytest.mark.usefixtures("with_graphs")
@pytest.mark.parametrize(
    ("kind", "steps_min", "commits_min"),
    [
        (fault_workloads.FirstWrite, 30, 5),
        (fault_workloads.Append, 2, 2),
        (fault_workloads.AppendTurn, 3, 3),
        (fault_workloads.CatchUp, 15, 5),
        (fault_workloads.FirstIndex, 50, 8),
        (fault_workloads.Rebuild, 50, 8),
        (fault_workloads.Sync, 10, 3),
        (fault_workloads.Erasure, 80, 8),
        (fault_workloads.TranscriptErasure, 50, 5),
    ],
)
def test_a_kill_at_any_step_loses_nothing(kind, steps_min, commits_min, data_dir, tmp_path, long):
    scene, steps = kind(), []
    stage, memory = (
        fault_workloads.Stage(scene, data_dir, tmp_path / "spare"),
        fault_workloads.opened(),
    )
    steps_of(lambda: scene.act(memory), steps.append)
    scene.check(fault_workloads.opened(), True)
    print(kind.__name__, len(steps), "steps,", steps.count("commit"), "commits")
    assert len(steps) >= steps_min and steps.count("commit") >= commits_min

    chosen, kills = range(len(steps)) if long else spread(len(steps)), 0
    for step in chosen:
        stage.reset()
        killed = killed_at(step, scene)
        try:
            scene.check(fault_workloads.opened(), not killed)
        except Exception as error:
            error.add_note(f"after a kill before step {step}, {steps[step]}")
            raise
        kills += killed
    assert kills >= 0.75 * len(chosen)


def test_erase_takes_what_a_killed_import_left(memory, data_dir, tmp_path):
    elsewhere, backup = Memory(tmp_path / "elsewhere"), str(tmp_path / "backup.jsonl")
    elsewhere.remember(source_text=fault_workloads.SECRET)
    elsewhere.export(backup)

    def on_step(name):
        if name == "rename":
            os.kill(os.getpid(), signal.SIGKILL)

    assert wait(fork(lambda: steps_of(lambda: memory.import_(backup), on_step))) == -signal.SIGKILL
    assert traces(data_dir, fault_workloads.SECRET)
    memory.erase(text=fault_workloads.SECRET, yes=True)
    assert traces(data_dir, fault_workloads.SECRET) == []
