"""The verbs, by topic."""
