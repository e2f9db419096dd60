"""The vocabulary of a dataset: its entity types, and which relations are functional."""
