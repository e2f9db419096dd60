"""A person checks here what agents have stored, and what they were asked to store and did not.

Start at `pending.py`.
"""
