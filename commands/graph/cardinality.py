"""Whether a relation that nobody has declared functional is likely to have one value.

Most relations make lists, so the answer is no unless the relation's words or its values say yes.
"""

import re
from collections.abc import Iterable

from ...projections.graph.name_keys import name_words
from ...projections.graph.rows import Node

_QUALIFIERS = """
default primary main current latest preferred canonical active max maximum min minimum
"""
_NOUNS = """
owner maintainer lead leader manager assignee boss ceo cto employer parent
version status state priority severity license licence name title email address url host hostname
port region location timezone path branch point entrypoint format language framework backend
provider database runtime model timeout ttl limit size threshold interval retention schedule
deadline date price cost budget count value
"""
_PHRASES = """
owned_by maintained_by led_by managed_by run_by assigned_to reports_to belongs_to works_at works_for
employed_by lives_in located_in located_at based_in born_in born_on runs_in runs_on hosted_on
hosted_in hosted_at hosted_by deployed_on deployed_to deployed_in stored_in defined_in
implemented_in written_in listens_on licensed_under pinned_to pinned_at set_to defaults_to
due_on due_by scheduled_for expires_on expires_after replaced_by superseded_by renamed_to moved_to
"""
_LISTING_VERBS = """
uses depends requires supports tested tests exposes contains includes mentions affects returns
accepts allows released fixed fixes had
"""
_QUALIFIER, _NOUN, _PHRASE, _LISTING_VERB = (
    frozenset(words.split()) for words in (_QUALIFIERS, _NOUNS, _PHRASES, _LISTING_VERBS)
)
_AUXILIARIES = frozenset(("is", "are", "has", "now", "currently"))
_QUANTITY = re.compile(r"[<>=~^$€£v]{0,2} ?\d[\d.,:_]* ?(?:%|[^\W\d]+(?:/\w+)?)?")


def expects_one_value(relation: str, values: Iterable[Node]) -> bool:
    """`owned_by`, `default_branch` and `has_timeout` do. So does `waits`, given 30s and 60s."""
    words = [word for word in name_words(relation) if word not in _AUXILIARIES]
    if not words or words[0] in _LISTING_VERB:
        return False
    if "_".join(words) in _PHRASE or words[-1] in _NOUN:
        return True
    if words[0] in _QUALIFIER and not words[-1].endswith("s"):
        return True
    return all(_QUANTITY.fullmatch(value.name) for value in values)
