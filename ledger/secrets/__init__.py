"""This package masks credentials before they are hashed, stored or indexed. Start at `masker.py`.

Every write and hook comes through here, so no pattern is compiled until a text holds its cue.
"""

from .masker import Masker, holds_secret

__all__ = ["Masker", "holds_secret"]
