"""What memory offers an agent without being asked.

Start at `prompt_hints.py` for a prompt, at `tool_hints.py` for a tool call, and at
`session_start.py` for the start of a conversation.
"""
