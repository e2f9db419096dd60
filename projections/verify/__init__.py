"""Compares the live projections with a replay of the log. It never catches one up, or mends one."""
