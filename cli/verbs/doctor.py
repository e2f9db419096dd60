"""The `doctor` verb."""

VERBS = ()
