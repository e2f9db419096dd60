"""`undo`, and forgetting the whole dataset."""

import re

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import rule

from mnemolog.ledger.errors import Conflict

from .machine import Machine
from .model import Commit
from .values import knows, one_of, pick, picks

recent = one_of([0, 0, 0, 1, 1, 2, 3, 5, 8, 13])


class UndoRules(Machine):
    @rule(ago=st.lists(recent, min_size=1, max_size=4))
    def undo_recent(self, ago):
        for number in ago:
            self.undo(pick(self.model.commits[:1:-1], number))

    @rule(number=st.integers(0, 60))
    def undo_any(self, number):
        self.undo(pick(self.model.commits[2:], number))

    @rule(number=picks)
    def undo_an_undo(self, number):
        undos = [commit for commit in self.model.commits if commit.undoes]
        self.undo(pick(undos, number) if undos else self.model.head)

    def undo(self, target):
        now, model = self.tick(), self.model
        wipes = [c for c in model.head.standing if c.wipes and c.seq > target.seq]
        if target not in model.head.standing:
            if not wipes:
                assert self.memory.undo(seq=target.seq).seq == model.head.seq
        elif in_the_way := model.in_the_way(target):
            assert self.refusal(target) in [commit.seq for commit in in_the_way]
        else:
            model.start_again(without=target)
            if self.world.names_clash():
                model.start_again()
                assert self.refusal(target) in [c.seq for c in model.commits if c.seq > target.seq]
            else:
                model.commit(Commit(self.memory.undo(seq=target.seq).seq, now, undoes=target))
                self.check_graph()
                self.check_sessions()
                self.check_upkeep()

    def refusal(self, target):
        """The commit that the product says is in the way."""
        with pytest.raises(Conflict) as refused:
            self.memory.undo(seq=target.seq)
        return int(re.search(r"commit @(\d+)", str(refused.value))[1])

    @knows("facts", 8)  # rarely, or little else would have time to happen
    @rule()
    def forget_dataset(self):
        now = self.tick()
        self.world.clear()
        self.model.commit(Commit(self.memory.forget(whole_dataset=True).seq, now, wipes=True))
        self.check_graph()
