"""The product and the model take the same random operations, and must give the same answers.

To add an operation, write the model's side in steps of `World`, and a rule that hands both sides
to `write`. For a longer run: `SIMULATION_RUNS=1000 pytest tests/simulation`, with
`--seed N` for other operations than the usual ones.
"""

import os
import shutil
from datetime import timedelta

from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import initialize, rule, run_state_machine_as_test

from .session_rules import SessionRules
from .undo_rules import UndoRules
from .upkeep_rules import UpkeepRules
from .values import dates, names, one_of, statements, words

RUNS = int(os.environ.get("SIMULATION_RUNS", "8"))
STEPS = 30


class Simulation(SessionRules, UpkeepRules, UndoRules):
    @initialize(
        facts=st.lists(statements, min_size=4, max_size=6),
        per=one_of(["source", "source", "target", None]),
    )
    def begin(self, facts, per):
        self.remember_entity("api", "System", "", False, ["amber"])
        if per:
            self.declare_functional("owned_by", per)
        for fact in facts:
            self.remember_facts([fact], fact["evidence"], None)
        if self.rivals():
            self.supersede_rival(-1)
        self.summarize(0, "amber")

    # Accidents

    @rule(days=one_of([1, 0.25, 30, 2000, -1]))
    def move_clock(self, days):
        """Back only by a skew that is waited out. faults/test_clock.py has the wrong clocks."""
        earliest = self.model.head.at - timedelta(minutes=4)
        self.clock = max(self.clock + timedelta(days=days), earliest)
        self.check_graph()

    @rule(name=one_of(["graph", "sessions", "fulltext"]), reopen=st.booleans())
    def delete_projection(self, name, reopen):
        for folder in self.folder.glob(f"datasets/*/projections/{name}.*"):
            shutil.rmtree(folder)
        if reopen:
            self.open()
        self.check_graph()

    @rule()
    def rebuild(self):
        self.memory.rebuild()
        self.check_graph()

    # Questions

    @rule(data=st.data(), valid_at=dates, word=words | names)
    def ask(self, data, valid_at, word):
        as_of = data.draw(dates | st.integers(1, self.model.head.seq).map("@{}".format))
        self.check_graph(as_of, valid_at)
        self.check_replay(as_of, valid_at)
        self.check_sessions(as_of)
        self.check_upkeep()
        for every in (False, True):
            self.check_recall(word, as_of, valid_at, every)


def test_live_and_rebuilt_projections_and_replay_agree_with_the_model(tmp_path, request):
    run_state_machine_as_test(
        seed(request.config.getoption("--seed"))(lambda: Simulation(tmp_path)),
        settings=settings(
            max_examples=RUNS,
            stateful_step_count=STEPS,
            database=None,
            deadline=None,
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
        ),
    )
