"""One reader for each agent, all to one message shape. None ever writes to an agent's files."""
