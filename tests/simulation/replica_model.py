"""What a memory holds if its writes are simply applied one by one, in the order of authoring."""

from dataclasses import dataclass, field


@dataclass
class Write:
    kind: str
    names: tuple = ()
    """The entities, or the note's key."""
    text: str = ""
    commit: str | None = None
    """Its id in the ledger or in the outbox. `None` if it changed nothing."""
    undoes: "Write | None" = None
    redacted: bool = False


@dataclass
class Model:
    kept: dict = field(default_factory=dict)
    """Each name that has been merged, with the name that it was merged into."""
    descriptions: dict = field(default_factory=dict)
    notes: dict = field(default_factory=dict)
    facts: set = field(default_factory=set)

    @classmethod
    def of(cls, writes):
        undone = set()
        for write in reversed(writes):
            if write.undoes and write.commit not in undone:
                undone.add(write.undoes.commit)
        model = cls()
        for write in writes:
            if write.commit not in undone and not write.undoes:
                getattr(model, write.kind)(*write.names, write.text)
        return model

    def root(self, name):
        return self.root(self.kept[name]) if name in self.kept else name

    def family(self, name):
        return {self.root(name), *(n for n in self.kept if self.root(n) == self.root(name))}

    def describe(self, name, text):
        self.descriptions[self.root(name)] = text

    def note(self, key, text):
        self.notes[key] = text

    def fact(self, source, target, _):
        self.facts.add((source, target))

    def merge(self, keep, drop, _):
        if self.root(keep) != self.root(drop):
            self.kept[self.root(drop)] = self.root(keep)

    def forget(self, name, _):
        gone = self.family(name)
        self.facts = {ends for ends in self.facts if gone.isdisjoint(ends)}
        for each in gone:
            self.descriptions.pop(each, None)
            self.kept.pop(each, None)

    erase = forget

    def forget_note(self, key, _):
        self.notes.pop(key, None)

    def forget_all(self, _):
        self.kept, self.descriptions, self.notes, self.facts = {}, {}, {}, set()

    def edges(self):
        ends = {(self.root(source), self.root(target)) for source, target in self.facts}
        return {(source, target) for source, target in ends if source != target}

    def possible_descriptions(self, name):
        """An entity with none of its own shows that of any entity that was merged into it."""
        if name in self.descriptions:
            return {self.descriptions[name]}
        return {self.descriptions[n] for n in self.family(name) if n in self.descriptions} or {""}
