"""These limits bound what one call may bring or ask for. Each is set well above real use."""

TEXT_CHARS_MAX = 1_000_000
ONTOLOGY_CHARS_MAX = 32_000_000
NAME_CHARS_MAX = 500
QUERY_CHARS_MAX = 100_000
ITEMS_MAX = 10_000
REPEATS_MAX = 200
"""Statements about one thing in one call, each of which must read all those before it."""
NAMES_PER_ENTITY_MAX = 100
"""Each read of an entity follows all its merges."""
NESTING_MAX = 32
RESULTS_MAX = 1_000
EVENTS_MAX = 100_000
HOPS_MAX = 6
REQUEST_BYTES_MAX = 16 << 20
WRITE_REPLY_BYTES_MAX = 40_000
BUDGET_BYTES_MIN = 512
BUDGET_BYTES_DEFAULT = 20_000
