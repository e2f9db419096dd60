"""Verbs that connect the agents to Mnemolog."""

VERBS = ()
