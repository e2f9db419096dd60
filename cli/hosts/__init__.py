"""Connects the agents to Mnemolog: `catalog` says what goes where, and `installer` does it."""
