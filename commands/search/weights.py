"""This module holds the weights and thresholds of every ranking.

A score is a sum of legs, such as `text` for shared words and `vector` for like meaning. The weights
were fitted on labelled sets (docs/reference/benchmarks.md), and rounded.
"""

from msgspec import Struct


class LegWeights(Struct, frozen=True):
    """These weights say what the best BM25 score and a cosine of 1 add to a score."""

    text: float
    vector: float
    cosine_min: float = 0.0
    """A lower cosine counts as this one."""


# Entities, facts, notes and rules

DOCUMENTS = LegWeights(text=0.3, vector=0.9)
"""These are the weights of recall, and of the searches of the mnestic profile."""
TEXT_BEST_MIN = 0.5
"""The best BM25 counts as at least this coverage, so that a stray word does not get full marks."""
STALE_PENALTY = 0.3
"""A note loses this share of its score if a fact that it stated has been superseded."""
CITATION = 1.2
"""A memory that cites the file which a query names gets this score, above any other."""
CITATION_STRENGTH = 0.1
"""It gains this for each step from a mere mention to a stated cue."""
MEMORY_LINK_SHARE = 0.3
"""A mnestic memory gets this share of a best hit's score, halved for each link past the first."""

# Whether a row is related to the query at all. Its rating is cosine + COVERAGE * coverage², where
# coverage is the share of the query's words that the row has, each weighed by its rarity.

COVERAGE = 1.0
"""A row that has every word of the query gains this rating."""
BEST_RELATED_MIN = 0.25
"""A list is empty unless its best row has this rating. What falls short may go under `nearest`."""
BEST_TURN_RELATED_MIN = 0.22
"""Turns need less, since they are never given as weak rows."""
CHANCE_MARGIN = 0.028
"""The best row needs this much more for each tenfold of rows, as one may be alike by chance."""
NAME_MARGIN = 0.1
"""The best entity needs this much more, because a short name is a little like many things."""
NONSENSE_RELATED_MIN = 0.6
"""The best row needs this rating for gibberish, whose fragments a model finds in any name."""
STRONG_HIT_MIN = 0.65
"""With a hit of this score, a reply needs no weak rows."""
NEAREST_COSINE_MIN = 0.05
"""Even a weak row needs this cosine."""
ROW_RELATED_MIN = 0.15
"""Each other row needs this rating."""
ROW_SHARE_OF_BEST_MIN = 0.3
"""Each other row also needs this share of the best row's rating."""

# Facts

SEED_SHARE = 0.15
"""Each fact of one of the best entities gets this share of the entity's score."""
SEED_MIN = 0.8
"""An entity needs this share of the best fact's score for that, or its facts are only noise."""
HOP_DECAY = 0.6
"""Each further hop from the entity multiplies the share by this."""
BRIDGE_SHARE = 0.3
"""A fact next to one of the best facts, its bridge, gets this share of the bridge's score."""
BRIDGE_FIT = 1.0
"""That share grows by this, times the fact's cosine with the part of the query that is left."""
BRIDGE_TEXT_MIN = 0.9
"""A bridge needs this share of a full text leg if the query names neither of its ends."""
FACT_DATE_BOOST = 0.3
"""A fact gains this share of its score if it held at a date in the query."""
DOUBT_PENALTY = 0.15
"""A fact with no confidence loses this share, which orders like facts and hides none."""

# Turns. `context` is the BM25 of a turn's window, and `session` is its session's best match.

TURN_WORDS_ALONE = {"text": 0.08, "context": 0.23, "vector": 0.0, "session": 0.06}
"""These weigh the legs of a turn when there is no model."""
TURN_FIRST_PASS = {"text": 0.03, "context": 0.19, "vector": 0.29, "session": 0.26}
"""These weigh the legs in the first pass, which picks the turns to compare token by token."""
TURN_SECOND_PASS = {"text": 0.035, "context": 0.05, "vector": 0.16, "session": 0.0}
"""These weigh the same legs in the second pass, where the tokens add the rest."""
TURN_COSINE_MIN = 0.15
"""A turn needs this cosine to be a candidate by its meaning alone."""
WORD_WINDOW = {0: 1.0, -1: 0.8, -2: 0.6, 1: 0.6, 2: 0.5}
"""A word counts this much for a turn, by how many turns after it the word stands."""
TOKEN_WINDOW = {0: 1.0, -1: 0.87, -2: 0.85, 1: 0.8, 2: 0.8}
"""A token counts this much for a turn, in the same way."""
SATURATION = 1.2
"""This is BM25's k1 for windows and sessions: the lower it is, the less a repeated word adds."""
RARE_TOKENS = 0.36
"""A turn gains this if its window matches every token of the query, each weighed by its rarity."""
QUESTION_DISCOUNT = 0.85
"""In that match, the own tokens of a turn that ends in a question count only this much."""
ALL_TOKENS = 0.34
"""A turn gains this if its window matches every token of the query, all weighed alike."""
SESSION_TOKENS = 0.29
"""A turn gains this, times the best match of rare tokens in its session."""
STOP_WORD_RARITY = 0.15
"""The token of a stop word counts as this rare."""
UNEMBEDDED_CONTEXT = 3
"""A turn with no vector yet has its context multiplied by this, in place of the tokens' legs."""
SPEAKER_BOOST = 0.14
"""A turn gains this if its speaker is the first that the query names."""
USER_BOOST = 0.1
"""A turn of the user's gains this if the query is in the first person and names no speaker."""
TURN_DATE_BOOST = 0.29
"""A turn gains this if it was said at a date in the query."""
DAYS_BEFORE = 2
"""That gain falls by a factor of e with this many days before the date."""
DAYS_AFTER = 7
"""It falls more slowly after the date, since things are mostly told after they happen."""

# Messages of transcripts

MESSAGES = LegWeights(text=0.35, vector=0.6)
"""These are the weights of `search_sessions`."""
ALL_WORDS = 1.0
"""A message gains this for having every word. The two legs together cannot reach it."""
MESSAGE_COSINE_MIN = 0.3
"""A message needs this cosine to be found by its meaning."""
MESSAGE_COVERAGE_MIN = 0.55
"""In recall, the best message needs this coverage if it has no vector. With one, its rating needs
`MESSAGE_COSINE_MIN` and the margin for chance."""
MESSAGE_RARE_WORDS_MAX = 3.0
"""Words that weigh as much as this many of the rarest count as full coverage."""
MESSAGE_ROW_SHARE_MIN = 0.7
"""Each other message needs this share of what the best one needs."""

# Passages that were learned from the repository

PASSAGES = LegWeights(text=0.08, vector=0.3)
"""These weigh a passage's legs in the second pass. `RARE_TOKENS` counts as it does for a turn."""
PASSAGE_TOKENS = 0.5
"""A passage gains this if it matches every token of the query, all weighed alike."""
SECTION_START = 0.03
"""A passage gains this for opening its section, where a document says what a thing is."""
BARE_COMMIT_PENALTY = 0.04
"""A commit loses this for having only a subject line."""
BEST_PASSAGE_MIN = 0.5
"""No passage is given unless the best has this score, or one has the coverage below."""
PASSAGE_ALL_WORDS = 0.8
"""With this coverage, a passage has about every word of the query."""
PASSAGE_SHARE_MIN = 0.7
"""Each other passage needs this share of the best one's score."""
PASSAGE_COVERAGE_MIN = 0.3
"""A passage that has no vector needs this coverage."""
UNEMBEDDED_BASE = 0.4
"""Its score is this, and half its coverage."""
WEAK_ROW_SHARE = 0.7
"""In a full reply, a memory with less than this share of the best score is cut for a passage."""
