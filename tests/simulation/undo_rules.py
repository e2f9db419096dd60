"""`undo`, erasure, and forgetting the whole dataset."""

import re

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import precondition, rule

from mnemolog.ledger.errors import Conflict, InvalidInput

from . import erasure
from .machine import Machine
from .model import Commit
from .model_types import Entity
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

    @precondition(lambda self: self.merges())
    @rule(number=picks)
    def undo_a_merge(self, number):
        """With the commits in its way, latest first, or it would seldom be allowed."""
        merge = pick(self.merges(), number)
        for commit in (*self.model.in_the_way(merge)[::-1], merge):
            self.undo(commit)

    def merges(self):
        merging = {(each, "into") for each in self.world.merged if type(each) is Entity}
        standing = [each for each in self.model.commits if each in self.model.head.standing]
        firsts = [next((c for c in standing if key in c.all("writes")), None) for key in merging]
        return [each for each in standing if each in firsts]

    @rule(number=picks)
    def erase(self, number):
        """An entity that is there, or was forgotten, merged, undone or wiped."""
        steps = [step for commit in self.model.commits for step in commit.steps]
        made = [step.made for step in steps if type(step.made) is Entity]
        if left := [each for each in made if each.number not in self.world.erased]:
            now, name = self.tick(), pick(left, number).names[0]
            names = erasure.erase(self.world, steps, name)
            seq = self.memory.erase(entity=name, yes=True).seq
            self.model.commit(Commit(seq, now, self.world.steps, erases=names))
            self.check_graph()
            self.check_sessions()
            self.check_upkeep()

    def undo(self, target):
        now, model = self.tick(), self.model
        wipes = [c for c in model.head.standing if c.wipes and c.seq > target.seq]
        if target.erases:
            with pytest.raises(InvalidInput, match="an erasure cannot be undone"):
                self.memory.undo(seq=target.seq)
        elif target not in model.head.standing:
            if not wipes:
                assert self.memory.undo(seq=target.seq).seq == model.head.seq
        elif in_the_way := model.in_the_way(target):
            assert self.refusal(target) in [commit.seq for commit in in_the_way]
        else:
            earlier = model.commits[model.commits.index(target) - 1].world
            known = self.world.twins(now) | earlier.twins(now)
            model.start_again(without=target)
            erasure.hide_erased(self.world)
            twice = any(n > max(1, known[said]) for said, n in self.world.twins(now).items())
            if twice or self.world.names_clash():
                model.start_again()
                assert self.refusal(target) in [c.seq for c in model.commits if c.seq > target.seq]
            else:
                seq = self.memory.undo(seq=target.seq).seq
                model.commit(Commit(seq, now, self.world.steps, undoes=target))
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
