"""Operations on sessions, context, lessons and procedures."""

from itertools import pairwise

from hypothesis import strategies as st
from hypothesis.stateful import rule

from . import sessions
from .fact_rules import FactRules
from .values import knows, names, one_of, pick, picks, session_keys, steps, texts, words

outcomes = one_of(["succeeded", "failed", "abandoned", None])


class SessionRules(FactRules):
    @rule(key=session_keys)
    def start(self, key):
        _, result = self.write(
            "session_start",
            {"session_id": key},
            lambda world, now: sessions.open_session(world, key),
        )
        standing = {e.content for e in self.world.entries if e.shown and e.section == "rules"}
        assert sorted(row["content"] for row in result["standing_context"]) == sorted(standing)

    @rule(key=session_keys, text=texts, position=one_of([None, None, "draft", "ship", "api"]))
    def add_turn(self, key, text, position):
        self.write(
            "session_add_turn",
            {"session_id": key, "role": "user", "text": text, "position": position},
            lambda world, now: sessions.add_turn(world, key, text, position),
        )

    @rule(
        key=session_keys,
        route=st.lists(steps, min_size=2, max_size=3, unique=True),
        advice=words,
        outcome=outcomes,
    )
    def follow_a_procedure(self, key, route, advice, outcome):
        """Blind turns seldom make a move that is also a transition."""
        ways = [
            {"source": a, "name": "then", "target": b, "advice": advice} for a, b in pairwise(route)
        ]
        self.remember_facts(ways, None, None, "Procedure")
        for step in route:
            self.add_turn(key, advice, step)
        self.end(key, outcome)

    @rule(key=session_keys, outcome=outcomes)
    def end(self, key, outcome):
        self.write(
            "session_end",
            {"session_id": key, "outcome": outcome},
            lambda world, now: sessions.end(world, key, outcome),
        )
        self.check_sessions()

    @rule(
        key=session_keys,
        section=one_of(["rules", "workflow_state"]),
        content=words,
        confidence=one_of([1.0, 0.5]),
        retire=st.none() | picks,
    )
    def set_context(self, key, section, content, confidence, retire):
        old = (
            pick(self.world.entries, retire) if retire is not None and self.world.entries else None
        )
        entry = {"section": section, "content": content, "confidence": confidence}
        self.write(
            "session_set_context",
            {"session_id": key, **entry, "retire_entry_id": old and old.id},
            lambda world, now: sessions.set_context(world, key, **entry, retire=old),
        )
        self.check_sessions()

    @rule(key=session_keys, sign=one_of("+-"), name=names)
    def give_feedback(self, key, sign, name):
        weights, result = self.write(
            "session_set_context",
            {"session_id": key, "section": "feedback", "content": sign + name},
            lambda world, now: sessions.rate(world, key, sign, name),
        )
        assert result["weights"] == weights

    @knows("sessions")
    @rule(number=picks, title=one_of(["Hurry", "Hurry", "Wait", "api"]), text=texts, about=names)
    def publish_lesson(self, number, title, text, about):
        key = pick(self.world.sessions, number).key
        self.write(
            "publish_lessons",
            {
                "session_id": key,
                "lessons": [{"title": title, "text": text, "applies_to": [about]}],
            },
            lambda world, now: sessions.publish(world, now, key, title, text, about),
        )
        self.check_sessions()

    @knows("sessions")
    @rule(number=picks)
    def forget_session(self, number):
        key = pick(self.world.sessions, number).key
        self.forget({"session_id": key}, session := self.world.session(key), session)
