"""Entities, facts and notes: `projector` writes the rows, `reads` makes sense of them."""
