"""Other machines, asked through the user's own ssh. What they hold stays with them."""
