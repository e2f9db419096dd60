"""These rules judge how much a value looks like a secret, wherever it stands."""

import re

from msgspec import Struct

NO_SECRET, WORD, MIXED, RANDOM = range(4)
"""The grades, such as `$PASSWORD`, `swordfish`, `hunter2` and `q7Zk2mW9xv4TpL0c`."""

_VALUE_CHARS_MIN = 4
_MIXED_CHARS_MIN = 6
_RANDOM_CHARS_MIN = 16
_WORD = (
    r"(?<![a-z\d])(?=[A-Z]?[a-f]*[g-z])[A-Za-z][a-z]{2,15}(?![a-z\d])|[A-Z][a-z]{5,15}"
    r"|(?<![A-Za-z\d])[A-Z]{3,15}(?![A-Za-z\d])"
)
_SYLLABLE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
_TOKEN = r"[\w+/=.~%:|!$*@#^&-]+"
_REFERENCE = (
    # variables and templates
    r"\$[({]|[#%]\{|%\(|<%|\\+\$|%\w+%$|%[sdvr]\b|![A-Za-z]+$|.*(\$\{|\{\{|\{[a-z_]+})"
    r"|(\$(env:)?|[@:*&])([A-Z][A-Z\d_]*|[a-z_]+([A-Z][a-z]+)*|\d)($|[ /:.\[]|->)"
    r"|\{[\w.]*(![rs])?([}\[(]|$)|[A-Z]+\d?(_[A-Z]+)+(_\d)?$|__\w+__$"
    # blanks to fill in, masks and the next option
    r"|<[\w /|.'-]*(>|$)|\[[A-Za-z _-]*(]|$)|\([a-z ]+(\)|$)|.*\[masked |--?[a-z][a-z-]*(=|$)"
    # paths and addresses
    r"|(~|\.\.?|/[a-z_.-]+|/Users)/|/[a-z]+$|[A-Z]:[\\/]|[a-z][a-z\d+]*://|arn:|(env|file|vault):"
    r"|[\w./-]+\.(pem|key|crt|p12|txt|json|ya?ml|env|py|[jt]sx?|md|html|sh)(:\d+)?$"
    # what is hashed or encrypted already
    r"|\$(2[aby]|argon2\w+)\$|ENC[\[(]"
)
_PLACEHOLDER = (
    r"(.*[^a-z])?(your|example|placeholder|dummy|redacted|(change|replace).?(me|this|it|with))"
    r"|.*([_ -]here$|xxxxx|\*\*\*|\.\.\.|…)|[\Wx]+$|password$"
    r"|(my|new|old|some|secure|(in)?valid)[_-]?(password|pass|secret|(secret[_-]?)?key|token)$"
    r"|(test|mock|fake|wrong|hashed)[_-]?(password|pass|secret|key|token)[_-]?\d{0,3}$"
)
_TECHNICAL_TERM = (
    r"(sha|md|base|utf|aes|[hre]s|rsa|ed|argon|pbkdf|oauth|u?int|bytes|float)-?\d+(id)?(\W|$)"
    r"|\d+[+-]?(bit|byte|char|digit|min|hour|day|px)|[\d.:T-]+Z$|\d+([.:]\d+)+$|#[\da-f]{6}$"
)
_SLUG = r"[A-Za-z]?[a-z]+\d{0,2}([-_./][A-Za-z]?[a-z]+\d{0,2}){2,}([-_./]\d+)*$"
_EVERYDAY_WORDS = frozenset(
    """a access and any api are arg args argument array auth bearer bool boolean bytes char client
    code confirm current data database db default empty enabled disabled env error false
    field flag for from hash hashed hidden id in input int integer invalid is jwt key masked
    missing must my name new nil no none not null number object of off old on option optional
    options or pass passphrase passwd password path plain private prompt pw pwd refresh
    required result secret self set some str string test text the this to todo token true
    undefined unknown unset user username valid value varchar void with wrong yes""".split()  # noqa: SIM905
)


class Secret(Struct):
    start: int
    end: int
    kind: str
    quote: str = ""
    """Goes around the mask where that stands for a number in JSON."""


def grade(value: str) -> int:
    if len(value) < _VALUE_CHARS_MIN or is_placeholder(value):
        return NO_SECRET
    if len(value) >= _RANDOM_CHARS_MIN and re.fullmatch(_TOKEN, value) and is_random(value):
        return RANDOM
    words = re.findall(_SYLLABLE, value)
    if re.match(_REFERENCE, value) or re.match(_TECHNICAL_TERM, value, re.IGNORECASE):
        return NO_SECRET
    if " " in value:  # a passphrase, unless it reads as a label or a sentence
        prose = value.strip() != value or any(word.lower() in _EVERYDAY_WORDS for word in words)
        return NO_SECRET if prose else WORD
    if re.search(r"\d|[!@#$%^&*+?~]", value.rstrip("?")):
        mixed = len(value) >= _MIXED_CHARS_MIN and re.search("[A-Za-z]", value)
        return MIXED if mixed and not re.match(_SLUG, value) else WORD
    if is_random(value):
        return MIXED
    return NO_SECRET if _EVERYDAY_WORDS.issuperset(map(str.lower, words)) else WORD


def is_placeholder(value: str) -> bool:
    return re.match(_PLACEHOLDER, value.lower()) is not None


def is_random(value: str) -> bool:
    """Tells random characters from words: they change between cases and digits far more often."""
    if re.match(r"\$2[aby]\$|\$argon2|arn:|\w+://|.*\s", value):
        return False
    syllables = re.findall(_SYLLABLE, value)
    words = re.findall(_WORD, value)
    chars, in_words = sum(map(len, syllables)), sum(map(len, words))
    short = chars < (3.2 if chars >= 20 else 2.5) * len(syllables)
    if len(syllables) >= 4 and short and in_words < 0.7 * chars:
        return True
    unbroken = re.search(r"(?=[A-Za-z]{0,40}\d)(?=\d{0,40}[A-Za-z])[A-Za-z\d]{12}|-\d{12}$", value)
    return len(syllables) >= 3 and in_words < 0.4 * chars and unbroken is not None
