"""The model's history: a copy of the world after each commit, and the steps that led to it.

The product undoes a commit by reversing its events. The model starts again from nothing, and
leaves that commit's steps out.
"""

from copy import deepcopy
from dataclasses import dataclass, field
from datetime import UTC, datetime

from .model_types import TICK, period
from .world import World


@dataclass(eq=False)
class Commit:
    seq: int
    at: datetime
    steps: list = field(default_factory=list)
    undoes: "Commit | None" = None
    wipes: bool = False
    erases: set = field(default_factory=set)  # names
    world: World = field(default_factory=World)
    standing: set = field(default_factory=set)  # the commits in force after it

    @property
    def first(self):
        """The commit that an undo is about in the end."""
        return self.undoes.first if self.undoes else self

    def all(self, name):
        return set().union(*(getattr(step, name) for step in self.first.steps))


class Model:
    def __init__(self):
        self.world = World()
        self.commits = [Commit(0, datetime.min.replace(tzinfo=UTC))]

    @property
    def head(self):
        return self.commits[-1]

    def now(self, clock):
        """The ledger's time never goes back, whatever the clock does."""
        return max(clock, self.head.at)

    def commit(self, commit):
        self.world.steps = []
        self.commits.append(commit)
        commit.world, commit.standing = deepcopy(self.world), self._standing()

    def _standing(self, but=None):
        standing, undone = set(), {but}
        for commit in reversed(self.commits):
            if commit not in undone:
                standing.add(commit)
                undone.add(commit.undoes)
        return standing

    def start_again(self, without=None):
        standing = self._standing(without)
        self.world.steps = []
        self.world.clear()
        for commit in self.commits:
            if commit.wipes and commit in standing:
                self.world.clear()
            for step in commit.steps if commit in standing else ():
                step.do()

    def in_the_way(self, target):
        """The later commits that still stand, and use what the target made or rewrite its fields.

        An undo is undone only if nothing that it is about has been touched since.
        """
        now, made = self.head.standing, {step.made for step in target.first.steps}
        changed = [
            later
            for later in self.commits[self.commits.index(target) + 1 :]
            if later in now and (later.first in now) != (later.first in target.standing)
        ]
        return [
            later
            for later in changed
            if (later.first.wipes and later.first in now)
            or (target.undoes and (target.first.wipes or target.all("uses") & later.all("uses")))
            or made & later.all("uses")
            or target.all("writes") & later.all("writes")
        ]

    def erased_since(self, commit):
        return {name for later in self.commits if later.seq > commit.seq for name in later.erases}

    def locate(self, clock, as_of, valid_at):
        """The commit, the instant and the period of valid time that a question is about."""
        commit, instant = self.head, self.now(clock)
        if as_of and as_of.startswith("@"):
            commit = next(each for each in self.commits if each.seq >= int(as_of[1:]))
            instant = commit.at
        elif as_of:
            instant = min(instant, period(as_of)[1] - TICK)
            commit = [each for each in self.commits if each.at <= instant][-1]
        return commit, instant, period(valid_at) if valid_at else (instant, instant + TICK)
