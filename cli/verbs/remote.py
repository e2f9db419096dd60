"""Verbs for other machines."""

VERBS = ()
