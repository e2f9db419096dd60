"""Sessions: their turns, context and outcomes, and the lessons drawn from them."""
