"""What a host runs as a conversation starts, at each prompt, and after each answer."""
