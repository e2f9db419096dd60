"""This module matches a glob against a path, folder by folder."""

from collections.abc import Sequence
from fnmatch import fnmatchcase


def glob_ends(pattern: Sequence[str], parts: Sequence[str], places: set[int]) -> set[int]:
    """Where in the path the pattern can end, if it starts at any of the places."""
    for each in pattern:
        if each == "**":
            places = {*range(min(places, default=len(parts) + 1), len(parts) + 1)}
        else:
            fitting = (n for n in places if n < len(parts))
            places = {n + 1 for n in fitting if parts[n] == each or fnmatchcase(parts[n], each)}
    return places if pattern else set()
