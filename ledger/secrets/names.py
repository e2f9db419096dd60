"""These rules know a secret by the name before it, as in `DB_PASSWORD=…` or `"apiKey": "…"`.

The name and the syntax each ask for a grade, and a value is masked if it has the higher one.
"""

import re
from collections.abc import Iterator
from functools import cache
from string import ascii_letters, digits

from .values import MIXED, RANDOM, WORD, Secret, grade, is_random

_CUES = ("pass", "pw", "psk", "secret", "token", "key", "auth", "cred", "bearer", "cookie", "sig")
_NAME_CHARS = ascii_letters + digits + "_-."
_CONTEXT_CHARS = 80
_JUDGED_CHARS = 256
_NEVER = RANDOM + 1

_QUOTE = r"\\{0,7}+[\"'`]"
_SETTING = rf"""(?x)
    (?P<word>(?i:pass(?:word|wd|phrase|code)?|pwd?|psk|secret|token|key|auth(?:orization)?
        |cred(?:entials?|s)|bearer|cookie|sig(?:nature)?))
    (?P<suffix>[sS]|(?:[_\d-]|(?<=[a-z])[A-Z])[\w-]{{0,30}}+)?+
    (?P<closer>{_QUOTE}]?|\*\*)?+
    (?: (?P<pair>,?[\s\d→]{{0,40}}+(?:{_QUOTE})?(?:value|[A-Za-z]{{0,12}}Value)(?:{_QUOTE})?[ ]?[:=]
        |</\w+>[\s\d→]{{0,40}}+<(?:value|string)>|[ ]--(?:body|value)[ =])
      | (?P<second>[ ]?=?[ ]?\({_QUOTE}[\w.@-]{{1,80}}{_QUOTE},)(?=[ ]?{_QUOTE})
      | (?P<typed>:[ ]?[&\w][\w\[\]|' ]{{1,30}}?[ ]=|[ ]string[ ]=)
      | [ \t]{{0,64}}+(?P<sign>:=|=>|[!=]==?|[?+]?=|:-(?=\S{{1,256}}}})|:(?!:)(?:\*\*)?|：)
      | (?P<tag>>(?:<!\[CDATA\[)?)
      | (?P<call>[,(]|[ ](?:\|\||\?\?))(?=[ ]?{_QUOTE})
      | (?P<gap>[ ](?:is|was|to):?[ ]
        |[ ](?:is[ ]\w+[ ])?for[ ](?:\S{{1,60}}[ ]){{0,3}}?\S{{0,60}}?(?:is|:)[ ]|[ \t]++\|?) )
    [ \t]{{0,64}}+(?P<wrap>(?:[|>(]-?)?\r?\n\s{{1,40}}+)?+
    (?:(?:\[]byte|SecretStr|Secret|Some|String::from|Buffer\.from)\((?={_QUOTE}))?+
    (?:[brf@]?(?P<quote>{_QUOTE})(?:(?P=quote){{2}})?)?+
    (?P<scheme>(?i:bearer|basic|token|bot|api-?key|key|ssws)[ ]++)?+
    (?(gap)(?(quote)|(?![a-z]{{1,15}}[ .,]{{1,2}}[a-z])))
"""
_BARE_VALUE = (
    r"(?:[\w!#-%(-+./:=-@\[\]^{-~-]++|[,;&](?![A-Za-z_][\w-]{1,30}[=:])|<(?!/|br)"
    r"|\\++(?![\s\"'`]))*+"
)
_EXPRESSION = (
    r"[&*!(\[]*+(?:[a-z_$][a-z_\d]*+(?:[A-Z]++[a-z\d]++)*+[A-Z]*+|[A-Z][A-Za-z_\d]++)"
    r"(?:[(\[<]|(?:\??\.|::|->)[A-Za-z_#])[\w$.:,;=*&|!?<>()\[\]{}/+-]*+$"
)
_VARIABLE = r"(?i:[a-z_]*(pass(word)?|secret|token|key)(\d|_\w+)?)|\w+(Key|Token)([A-Z][a-z]+)?"
_PASSPHRASE = r"[a-z]+(-[a-z]+){2,}"
_IDENTIFIER = r"(?=.*[A-Z_])(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,4}(?=[A-Z][a-z]{2}|$)|_)++"
_COOKIES = r"(?: ?[\w.-]{1,80}=[^\s;:\"'\\]*+(?:;|(?![^\s\"'\\]))){1,50}"
_LINE_START = r"(?:^|\n|\d[:\t→])[+>-]?(?P<indent> *)(?:- |# |export )?$"

_PASSWORD_OWNERS = ("db", "pg", "ssh", "require", "store", "key", "smtp", "admin", "user", "root")
_SECRET_KEYS = ("api", "secret")
_LIKELY_SECRET_KEYS = (
    "access account app auth client encryption hmac jwt licence license master private shared "
    "signing subscription"
)
_SECRET_TOKENS = ("api", "access", "auth", "bearer", "bot", "refresh", "secret", "private")
_NO_SECRET_PREFIXES = (
    "cache cancel cancellation continuation foreign gpg host idempotency next object page "
    "pagination partition primary pub public publishable resume routing row s3 site sort sync"
)
_NEUTRAL_SUFFIX = r"\d*|prod(uction)?|dev|staging|test|live|local|old|new|base|value|plain(text)?"
_NO_SECRET_SUFFIX = (
    r".*(ids?|hash|digest|file|path|dir|ur[li]|name|arn|ref|type|version|fingerprint|prefix|at"
    r"|sock|endpoint|pattern|regex|re|chars|format)"
)


def named_secrets(text: str, lower: str) -> Iterator[Secret]:
    for cue in _CUES:
        at = lower.find(cue) if cue in lower else -1
        while at >= 0:
            if (setting := _setting().match(text, at)) and (secret := _secret(text, setting)):
                yield secret
                at = secret.end - 1
            at = lower.find(cue, at + 1)


@cache
def _setting() -> re.Pattern[str]:
    return re.compile(_SETTING)


def _secret(text: str, setting: re.Match[str]) -> Secret | None:
    before = text[max(0, setting.start() - _CONTEXT_CHARS) : setting.start()]
    lead = before.rstrip(_NAME_CHARS)
    prefix = before[len(lead) :]
    if (named := _kind_and_grade(lead, prefix, setting)) is None:
        return None
    kind, lowest = named
    start = setting.end()
    if kind == "cookie":
        return _cookies(text, start)
    end = _value_end(text, setting, lead, start + _JUDGED_CHARS)
    if end - start < 4:
        return None
    value, after = text[start:end], text[end : end + _CONTEXT_CHARS]
    if not setting["quote"] and _is_expression(value, kind):
        return None
    lowest = max(lowest, _grade_for_syntax(setting, lead, prefix, value, after, lowest))
    if kind == "password" and setting["sign"] and re.fullmatch(_PASSPHRASE, value):
        lowest = WORD
    if grade(value) < lowest:
        return None
    is_json_number = setting["closer"] and setting["sign"] == ":" and not setting["quote"]
    quote = setting["closer"] if is_json_number and value.isdigit() else ""
    return Secret(start, _value_end(text, setting, lead, len(text)), kind, quote.strip("*]"))


def _kind_and_grade(lead: str, prefix: str, setting: re.Match[str]) -> tuple[str, int] | None:
    """Returns what the name stands for and the lowest grade that it asks of a value."""
    word, suffix = setting["word"].lower(), (setting["suffix"] or "").lower().strip("_-")
    spaced = lead[-12:] if word in ("key", "token") and re.search(r"\w $", lead) else ""
    owner = ["", *re.findall(r"[A-Z]?[a-z\d]+|[A-Z\d]+", prefix or spaced)][-1].lower()
    in_word = prefix[-1:].isalpha() and prefix[-1].isupper() == setting["word"][0].isupper()
    in_word = in_word and not (setting["word"].istitle() and prefix[-1].isupper())
    shouted = setting["word"].isupper() and setting["sign"] == "="
    in_query = lead.endswith(("?", "&"))
    if lead.endswith("::") or (lead.endswith(":") and setting[0].endswith(":")):
        return None  # a part of a longer name, such as an ARN
    kind, lowest = "token", RANDOM
    match word:
        case _ if setting["second"]:  # as in `auth=("user", "…")`
            return ("password", WORD) if word.startswith(("auth", "cred")) else None
        case "pass" | "pw" | "pwd":
            if in_word and word != "pwd" and not owner.endswith(_PASSWORD_OWNERS):
                return None
            if setting["word"] == "PASS" and not (prefix or shouted):  # a test's verdict
                return None
            sure = shouted or owner.endswith(_PASSWORD_OWNERS) or lead.endswith(";")
            kind, lowest = "password", WORD if sure or (word != "pass" and not prefix) else MIXED
        case "password" | "passwd" | "passphrase" | "passcode":
            kind, lowest = "password", WORD
        case "secret" | "psk":
            kind, lowest = "secret", WORD
        case "token" | "key" if owner in _NO_SECRET_PREFIXES.split():
            return None
        case "token":
            lowest = WORD if owner.endswith(_SECRET_TOKENS) else MIXED
        case "key" if owner.endswith(_SECRET_KEYS):
            kind, lowest = "API key" if owner.endswith("api") else "secret", WORD
        case "key" if owner.endswith(tuple(_LIKELY_SECRET_KEYS.split())):
            kind, lowest = "key", MIXED
        case "key" if not in_word and (prefix or shouted or in_query):
            kind = "key"
        case "authorization":
            lowest = MIXED if setting["scheme"] else RANDOM
        case "auth" | "credential" | "credentials" | "creds":
            lowest = MIXED if shouted else RANDOM
        case "bearer":
            kind = "bearer token"
        case "cookie" if setting["sign"] and not suffix:
            kind = "cookie"
        case "sig" | "signature" if in_query:
            kind = "signature"
        case _:
            return None
    if (setting["scheme"] or "").lower().startswith("bearer"):
        kind = "bearer token"
    if re.search(r"secret_?access_?key$", f"{prefix}{word}{suffix}".lower()):
        return "AWS secret", MIXED
    if not suffix or re.fullmatch(_NEUTRAL_SUFFIX, suffix):
        return kind, lowest
    return None if word == "pass" or re.fullmatch(_NO_SECRET_SUFFIX, suffix) else (kind, RANDOM)


def _value_end(text: str, setting: re.Match[str], lead: str, limit: int) -> int:
    start = setting.end()
    if quote := setting["quote"]:
        # A quote that has more backslashes than the opening one belongs to the value.
        mark, slashes = quote[-1], len(quote) - 1
        pattern = rf"(?:[^\n\\{mark}]++|\\{{{slashes + 1},}}+{mark}|\\++(?![{mark}\n]))*+"
        if mark != '"':  # it may stand in a JSON string
            pattern = pattern.replace(r"[^\n", r'"(?![,}\]])|[^"\n')
    else:
        pattern = r"[^\n<\]]*+" if setting["tag"] else _BARE_VALUE
    match = re.compile(pattern).match(text, start, limit)
    value = match[0] if match else ""
    if not quote:
        if lead.endswith(("?", "&")):
            value = value.partition("&")[0]
        value = value.rstrip(",;.:)]}").removesuffix("**")
    return start + len(value)


def _is_expression(value: str, kind: str) -> bool:
    if kind not in ("password", "secret") and re.search(r"[(){}\[\]<>,^]", value):
        return True
    names = re.findall(r"\w{8,}", value)
    return re.match(_EXPRESSION, value) is not None and not any(map(is_random, names))


def _grade_for_syntax(
    setting: re.Match[str], lead: str, prefix: str, value: str, after: str, for_name: int
) -> int:
    """Returns the lowest grade at which a value that is written so is neither code nor prose."""
    sign, quoted = setting["sign"] or "", bool(setting["quote"])
    shouted = (prefix + setting["word"]).isupper()
    ends_line = re.match(r"[ \t]*(?:$|[\r\n#]|\\*\"[,}])", after) is not None
    if setting["wrap"]:
        return RANDOM if quoted or (ends_line and not re.search(r"[:=]\w", value)) else _NEVER
    if quoted and (not after.startswith(setting["quote"]) or value[0] in ",;)}] "):
        return RANDOM  # the quote may close a string, as in `input("Password: ")`
    if setting["tag"]:
        return WORD if after.startswith(("</", "]]")) and "<" in lead else _NEVER
    if setting["gap"] and prefix.startswith("--"):
        return WORD if quoted or ends_line or after.startswith(" -") else MIXED
    if setting["gap"] and quoted and setting["word"] == "PASSWORD":  # SQL
        return WORD
    if setting["word"].lower().startswith("pass") and re.fullmatch(_PASSPHRASE, value):
        return WORD if quoted or ends_line or " is" in setting[0] else MIXED
    if setting["call"] and (shouted or prefix.endswith(("set", "with"))) and "_" not in value:
        return WORD
    if setting["gap"] and lead.endswith("#define ") and not quoted:
        return _NEVER
    if setting["gap"] or setting["call"]:
        is_password = setting["word"].lower().startswith("pass") or shouted
        return MIXED if for_name == WORD and is_password else RANDOM
    if quoted or setting["pair"] or setting["scheme"] or sign == ":-":
        return MIXED if len(sign) > 1 and sign.endswith("==") else WORD
    if setting["typed"] or sign.endswith(("==", "!=")):
        return RANDOM
    if setting["closer"] and value.isdigit():
        return WORD
    line = re.search(_LINE_START, lead)
    in_call = after.startswith((",", ")"))
    is_tight = sign == "=" and setting[0].endswith("=") and " " not in setting[0]
    in_list = prefix.startswith("-") or lead.endswith(("?", "&", ";")) or after.startswith(";")
    if is_tight and (in_list or (not in_call and (shouted or (line and not line["indent"])))):
        return WORD
    on_its_own_line = line and ends_line and (sign == ":" or not line["indent"])
    if on_its_own_line and sign == ":" and (shouted or (value.islower() and "_" not in value)):
        return WORD
    if re.fullmatch(_VARIABLE, value):
        return RANDOM
    return WORD if on_its_own_line and not re.fullmatch(_IDENTIFIER, value) else MIXED


def _cookies(text: str, start: int) -> Secret | None:
    """Takes a header's cookies from the first random value to the last."""
    header = re.compile(_COOKIES).match(text, start)
    values = re.compile(r"=([^\s;]+)").finditer(text, start, header.end()) if header else ()
    found = [value for value in values if grade(value[1][:_JUDGED_CHARS]) == RANDOM]
    return Secret(found[0].start(1), found[-1].end(), "cookie") if found else None
