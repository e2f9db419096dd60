"""`erase`: these bytes must not exist."""
