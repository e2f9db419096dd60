"""Exports of a dataset, and restoring one."""
