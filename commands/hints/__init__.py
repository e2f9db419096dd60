"""What memory offers an agent without being asked.

Start at `selection.py` for a prompt, and at `session_start.py` for the start of a conversation.
"""
