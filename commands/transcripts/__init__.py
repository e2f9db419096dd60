"""Other agents' past conversations: read from their logs, kept in a ledger, and searched."""
