"""The verbs that show pages."""

VERBS = ()
