"""This module finds where a prompt asks for something to be remembered, by its English wording."""

import re

PROMPT_CHARS_MAX = 600
PROMPT_LINES_MAX = 6
"""A longer prompt is a task's brief or pasted text, whose "never" is not meant to last."""
SENTENCE_WORDS_MIN = 4

_LEAD = (
    r"(?:(?:please|pls|and|also|but|so|no|nope|ok|okay|oh|hey|btw|just|again|from now on|"
    r"going forward|(?:in|for) (?:the )?future|in this \w+|i want you to)\b[\s,:!-]*){0,4}"
)
_REMEMBER = re.compile(
    _LEAD
    + r"(?:remember|keep in mind|(?:don't|do not) forget)(?: for (?:next time|later|the future))?"
    r"(?: (?:that|this)\b:?|\s*[:,]|(?= (?:we|i|our|my|to (?:always|never))\b))\s*",
    re.IGNORECASE,
)
_NO_COMMAND = (
    r"(?:mind|the|a|an|at|on|in|with|when|and|or|be?en|seen|had|heard|got|saw|did|knew|thought|"
    r"said|made|ran|came|went|sent|found|used to|ever|again|true|false|null|empty|happy|good|"
    r"\w+[^\We]ed|\w{3,}ing|\w+[^\Wsu]s)\b"
)
_RULE = re.compile(
    rf"(?:^|[,;:—] ?| - ){_LEAD}"
    r"(?:(?:you|we) (?:should|must|need to|have to) |we |(?:i want|i told) you to |"
    r"(?:remember|make sure) (?:to|you) )?"
    rf"(?:always|never|(?:don't|do not) ever),? (?:ever )?(?!{_NO_COMMAND})[\w`]",
    re.IGNORECASE,
)
_TRIGGER = re.compile("remember|in mind|forget|always|ever", re.IGNORECASE)
_NOT_PROSE = re.compile(
    r"\s{2}|\t|\s*(?:[>#$+*|{<\[]|//|--|\d+[:-]\d|\w+(?:Error|Warning)\b|(?i:error|warning|hint|note):)"
)
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”|`[^`]*`')


def memory_requests(prompt: str) -> list[str]:
    """Returns each sentence that says "remember that", or gives a rule with "always" or "never"."""
    if not _TRIGGER.search(prompt):
        return []
    typed = "\n".join(prompt.replace("’", "'").split("```")[::2]).strip()
    lines = [line for line in typed.splitlines() if line.strip()]
    if len(typed) > PROMPT_CHARS_MAX or len(lines) > PROMPT_LINES_MAX:
        opening = _sentences(lines[0][:PROMPT_CHARS_MAX])[:1]
        return [each for each in opening if _REMEMBER.match(each) and _asks(each)]
    sentences = [each for line in lines if not _NOT_PROSE.match(line) for each in _sentences(line)]
    return [_in_context(sentences, n) for n, each in enumerate(sentences) if _asks(each)]


def is_rule(sentence: str) -> bool:
    return bool(_RULE.search(_QUOTED.sub("``", statement_in(sentence))))


def statement_in(sentence: str) -> str:
    """Returns what is to be remembered, without the words that ask for that."""
    asking = _REMEMBER.match(sentence)
    return sentence[asking.end() :].removeprefix("to ") if asking else sentence


def _sentences(line: str) -> list[str]:
    return re.split(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+", line.strip())


def _asks(sentence: str) -> bool:
    return "?" not in sentence[-2:] and bool(_REMEMBER.match(sentence) or is_rule(sentence))


def _in_context(sentences: list[str], place: int) -> str:
    """A bare "Remember that." or "Never do that." is about the sentence before it."""
    is_bare = len(sentences[place].split()) < SENTENCE_WORDS_MIN
    return " ".join(sentences[max(0, place - is_bare) : place + 1])
