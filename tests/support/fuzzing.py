"""What the tests of our parsers share: seeded settings, and values that break assumptions."""

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

LONG_FACTOR = 20


def fuzz(request, examples, *strategies):
    """Runs the decorated property at once; `pytest --long` gives it more examples."""
    factor = LONG_FACTOR if request.config.getoption("--long") else 1
    seeded = settings(
        max_examples=examples * factor,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=[*HealthCheck],
    )
    return lambda check: seeded(given(*strategies)(check))()


def phrases(*pieces, max_size=8):
    """Text made of a grammar's own pieces, which gets further into a parser than noise does."""
    piece = st.sampled_from(pieces)
    return st.lists(piece | piece | ODD_TEXTS, max_size=max_size).map("".join)


ODD_TEXTS = st.sampled_from(
    ["", " ", "\0", "\n", "\u2028", "\u200b", "İ", "ß", "ﬃ", "²", "٣", "語", "😀", "\\", '"', "../"]
) | st.text(max_size=4)
ODD_NUMBERS = st.sampled_from([0, -1, 1, 2, 0.5, 2**31, 2**63, 2**64, -(2**63) - 1, 10**400, 1e308])


def json_values(texts=ODD_TEXTS, keys=ODD_TEXTS):
    return st.recursive(
        st.none() | st.booleans() | ODD_NUMBERS | texts,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
        max_leaves=5,
    )
