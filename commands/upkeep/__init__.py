"""Upkeep. Mnemolog finds candidates; the caller judges them."""
