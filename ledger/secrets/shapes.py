"""These rules know a secret by its own shape, or by its place in a URL or a command."""

import re
from collections.abc import Iterator
from string import ascii_letters, ascii_lowercase, ascii_uppercase, digits

from .values import RANDOM, WORD, Secret, grade, is_placeholder

# Kind, the prefixes that it starts with, and the rest. A token is taken to the end of its word.
_ALNUM, _URL_SAFE, _BASE64 = "[A-Za-z0-9]", r"[\w-]", "[A-Za-z0-9+/=]"
TOKENS = (
    ("AWS key", "AKIA ASIA ABIA ACCA", "[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("AWS secret", "ABSK bedrock-api-key-", _BASE64 + "{60,}"),
    ("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", _ALNUM + "{30,}"),
    ("GitHub token", "github_pat_", r"\w{30,}"),
    (
        "GitLab token",
        "glpat- gldt- glft- glrt- glcbt- glimt- glptt- gloas- glsoat- glffct- glagent- GR1348941",
        r"[\w-]{20,}(?:\.[0-9a-z]{2}\.[0-9a-z]{9})?",
    ),
    (
        "Slack token",
        "xoxa- xoxb- xoxc- xoxe- xoxo- xoxp- xoxr- xoxs- xapp-",
        r"\d[A-Za-z0-9-]{10,}",
    ),
    ("API key", "sk-", rf"(?:(?:ant|proj|svcacct|admin|or|lf|None)-[\w-]{{20,}}|{_ALNUM}{{20,}})"),
    ("Stripe key", "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_", _ALNUM + "{16,}"),
    ("Stripe key", "whsec_", _BASE64 + "{24,}"),
    ("Google key", "AIza", _URL_SAFE + "{35,}"),
    ("Google key", "GOCSPX- ya29. 1//0", r"[\w-]{24,}"),
    ("Hugging Face token", "hf_ api_org_", _ALNUM + "{30,}"),
    ("package token", "npm_ rubygems_ CLOJARS_ AKCp cmVmd", _ALNUM + "{36,}"),
    ("package token", "pypi-AgE dckr_pat_ dckr_oat_", _URL_SAFE + "{26,}"),
    ("private key", "AGE-SECRET-KEY-1", "[A-Z0-9]{58,}"),
    ("API key", "SG.", r"[\w-]{22}\.[\w-]{43,}"),
    ("API key", "SK key- dapi", "[0-9a-f]{32}(?![A-Za-z0-9])"),
    ("API key", "pat", rf"{_ALNUM}{{14}}\.[0-9a-f]{{64,}}"),
    (
        "API key",
        "gsk_ xai- pplx- r8_ tvly- lin_api_ ntn_ secret_ shpat_ shpca_ shppa_ shpss_ dop_v1_ "
        "doo_v1_ dor_v1_ pul- sbp_ sntryu_ rdme_ shippo_live_ shippo_test_ EZAK EZTK p8e- "
        "dp.pt. dp.sa. dp.ct. pnu_ nfp_ rnd_ napi_ sgp_ sm_pat_ sm_aat_ sm_app_",
        _ALNUM + "{30,}",
    ),
    (
        "API key",
        "xkeysib- PMAK- NRAK- NRII- glsa_ hvs. hvb. sq0atp- sq0csp- pscale_tkn_ pscale_pw_ "
        "pscale_oauth_ tskey- lsv2_pt_ lsv2_sk_ nvapi- figd_ HRKU- fo1_ sb_secret_ tfp_ dt0c01. "
        "duffel_live_ duffel_test_ FLWSECK_TEST- FLWSECK- sha256~ pcsk_",
        r"[\w-]{22,}(?:\.[A-Z0-9]{64})?",
    ),
    ("API key", "ATATT3 ops_eyJ glc_eyJ sntrys_eyJ eyJrIjoi fm2_ atlasv1.", r"[\w+/=-]{50,}"),
)
_WORDS = r"(?:[A-Za-z]?[a-z]{0,14}\d{0,5}[-_.])+[A-Za-z]?[a-z]{0,14}\d{0,5}"

# Kind, a cue and a pattern whose group is the secret.
_MARKED_TOKENS = (
    ("Slack webhook", "services/", r"hooks\.slack\.com/services/([A-Za-z0-9/]{20,})"),
    ("webhook", "webhooks/", r"discord(?:app)?\.com/api/webhooks/\d+/([\w-]{60,})"),
    ("bot token", ":AA", r"(?<!\d)\d{8,10}:(AA[\w-]{32,})"),
    ("bot token", ".G", r"(?<![\w-])([MNO][\w-]{23,27}\.G[\w-]{5}\.[\w-]{27,})"),
    ("Azure secret", "Q~", r"(?<![\w~.-])([\w~.-]{3}\dQ~[\w~.-]{31,})"),
    ("API key", "-us", r"(?<!\w)([0-9a-f]{32}-us\d\d?)(?!\w)"),
)
_CUES = [(prefix, kind, rest) for kind, prefixes, rest in TOKENS for prefix in prefixes.split()]
# One search rules out all the prefixes, as it does for the id of nearly every tool call.
_ANY_CUE = f"g[hl]|%|(?<![A-Za-z0-9])(?:{'|'.join(re.escape(cue) for cue, _, _ in _CUES)})"
_LONG_WORD = b"a" * 18
_WORD_CHARS = bytes(97 if chr(n) in ascii_letters + digits + "_-~+" else 32 for n in range(256))
_CHAR_CLASSES = bytes.maketrans(
    (ascii_lowercase + ascii_uppercase + digits).encode(), b"a" * 26 + b"A" * 26 + b"0" * 10
)
_PREFIX_CHARS_MAX = 32

_KEY_LINE = r"---- ?{} [A-Z0-9 ]{{0,30}}PRIVATE KEY(?: BLOCK)? ?-----?"
# A line of a key may follow a line number, a quote or, if it is a whole one, any log's prefix.
_KEY_BODY = (
    r"(?:[^A-Za-z]{1,40}?(?:(?=[a-z/]{0,40}[A-Z0-9+])[A-Za-z0-9+/=]{16,}+(?![.:_-]\w)"
    r"|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\"]{1,80}+)"
    r"|[^\n\w]{0,8}\n++(?:[^\n]{0,120}?[^A-Za-z0-9+/\n])??[A-Za-z0-9+/=]{60,}+)++"
)
_PRIVATE_KEY = (
    rf"(-?{_KEY_LINE.format('BEGIN')}{_KEY_BODY}"
    rf"(?:(?:(?!BEGIN )[\s\S]){{0,200}}?{_KEY_LINE.format('END')})?)"
)
# The end of a key whose start was cut off is looked for in the reversed text.
_KEY_TAIL_REVERSED = (
    r"(-----YEK ETAVIRP[A-Z ]{0,30} DNE-----(?:[^\n]{0,120}+\n++[^\n]{1,120}+)??"
    r"(?:[^\n]{0,120}+\n++[^\n\w+/=]{0,8}+[A-Za-z0-9+/=]{60,}+)++)"
)
_JWT = r"(eyJ(?:(?<![\w-]eyJ)|(?<=%3DeyJ))[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,})"

_NO_PLACEHOLDER = r"(?![<{\[]|\$[({]|(?:\$[A-Za-z_]+|\$[A-Z0-9_]+|\*+|%s|\.+)(?![^@&;\s\"']))"
_NO_PORT = r"(?!\d{1,5}[/?#])"
_HOST = r"@(?!sha256:)(?=[\w\[$<{])"
# The address of a page or a file is likelier to hold a path, or to run on into prose, than to hold
# a password with a slash or with digits before a mark. Any other scheme gets no such benefit.
_PAGE_SCHEMES = "http https ws wss file webpack ssh git docker s3 s3a gs oci hdfs"
_OF_A_PAGE = "|".join(f"(?<={scheme}://)" for scheme in _PAGE_SCHEMES.split())
_PORT_AND_PROSE = r"[^\s:/]{0,256}:\d{1,5}(?:[\])|,;>'`]|[^\0-\x7f])"
_URL_PASSWORD = (
    rf"://(?!{_OF_A_PAGE})[^\s:/@\"'\[]{{0,256}}:"
    rf"{_NO_PLACEHOLDER}{_NO_PORT}([^\s\"?,]{{1,256}}){_HOST}"
    rf"|://(?!(?:{_OF_A_PAGE}){_PORT_AND_PROSE})[^\s:/\"'\[]{{0,256}}:"
    rf"{_NO_PLACEHOLDER}{_NO_PORT}([^\s/\"]{{1,2048}}){_HOST}"
    rf"|://A[KS]IA\w{{16}}:({_BASE64}{{40}})@"
)

_LINE = r"(?:[^\n|;&]|\\+\n+){0,400}?"
_ARGUMENT = r"(?:\\*\"([^\"\\\n]{1,256})\\*\"|'([^'\n]{1,256})'|([^\s\"'`\\]{1,256}))"
_QUOTED = rf"(?=\\*[\"']){_ARGUMENT}"
# Kind, a cue, the lowest grade, and a pattern whose group is the secret.
_PLACES = (
    ("URL token", "://", RANDOM, r"(?<!ssh)://([\w.~%+=-]{16,256}+)(?::|:x-oauth-basic)?@"),
    ("URL token", "nats://", WORD, r"nats://([^\s:/@\"']{1,256})@"),
    ("password", "@tcp(", WORD, r":([^\s:\"']{1,256})@tcp\("),
    ("password", "jdbc:oracle", WORD, r"jdbc:oracle:\w+:\w{1,64}/([^\s@]{1,256})@"),
)
_COMMANDS = (
    ("curl", r"(?:-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user[ =])\\*[\"']?[^\s:\"']{0,256}:"),
    ("mysql", "-p(?!rint|erm|rune|ath)"),
    ("mariadb", "-p(?!rint|erm|rune|ath)"),
    ("mongo", "-p "),
    ("sshpass", "(?<=sshpass )-p ?"),
    ("redis-cli", "-a "),
    ("sqlcmd", "-P ?"),
    ("ldap", "-w "),
    ("twine", "-p "),
    ("htpasswd", r"-[a-zA-Z]{0,4}b[a-zA-Z]{0,4}(?: [^\s|;&>]{1,200}){1,2} (?![|;&>])"),
    ("smbclient", r"-U ?[\w.\\/@-]{1,80}%"),
    (" login", r"-p (?![\w.]*/)"),
)
# A cue in lower case, and a pattern whose group is a password.
_PHRASES = (
    ("identified ", rf"(?:IDENTIFIED (?:WITH \w+ )?BY |identified by (?=')){_ARGUMENT}"),
    ("login(", rf"login\(\\*[\"'][\w.@+-]{{1,80}}\\*[\"'], ?{_QUOTED}"),
    ("getconnection(", rf"getConnection\([^,\n]{{1,200}},[^,\n]{{1,80}}, ?{_QUOTED}"),
    ("password ", r"<[\w:]{0,40}[Pp]assword [^<>\n]{1,200}>([^<\s]{1,256})</"),
    ("jwt", rf"(?i:jwt)\w{{0,20}}\\*\": ?{{[^{{}}]{{0,200}}?\"Key\\*\": ?{_QUOTED}"),
    (":5432:", r":5432:[\w*-]{1,64}:[\w*.@-]{1,64}:([^\s\"'\\]{1,256})"),  # .pgpass
    ("echo ", rf"echo (?:-n )?{_ARGUMENT} ?\| ?(?:sudo -S|{_LINE}--password-stdin)"),
)


def shaped_secrets(text: str, lower: str) -> Iterator[Secret]:
    if words := _random_words(text):
        yield from _tokens(text, words)
    if "K" in text and "PRIVATE KEY" in text:
        yield from _matches("private key", _PRIVATE_KEY, text)
        for tail in _matches("private key", _KEY_TAIL_REVERSED, text[::-1]):
            yield Secret(len(text) - tail.end, len(text) - tail.start, tail.kind)
    if "J" in text and ".eyJ" in text:
        yield from _matches("JWT", _JWT, text)
    if "@" in text:
        if "://" in text:
            yield from _real(_matches("URL password", _URL_PASSWORD, text), text)
        for kind, cue, lowest, pattern in _PLACES:
            if cue in text:
                yield from _matches(kind, pattern, text, lowest)
    if "-" in text and " -" in text:
        for command, option in _COMMANDS:
            if command in text:
                pattern = rf"{command}{_LINE} {option}{_ARGUMENT}"
                yield from _matches("password", pattern, text, WORD)
    for cue, pattern in _PHRASES:
        if cue in lower:
            yield from _matches("password", pattern, text, WORD)


def _random_words(text: str) -> str:
    """Returns the long words and what precedes them, or nothing if none could be a token.

    Few texts have any, and this finds that out many times faster than a pattern would.
    """
    chars = text.encode("ascii", "replace")
    outline, end = chars.translate(_WORD_CHARS) + b" ", 0
    spans: list[tuple[int, int]] = []
    while (start := outline.find(_LONG_WORD, end)) >= 0:
        end = outline.find(b" ", start)
        spans.append((start, end))
    if not spans:
        return ""
    classes = (
        b" ".join([chars[start:end] for start, end in spans]).translate(_CHAR_CLASSES).decode()
    )
    if "0" not in classes and "AA" not in classes and "a" * 20 not in classes:
        return ""
    # Only the start of a very long word, such as an encoded picture, can begin a token.
    return " ".join(
        text[max(0, start - _PREFIX_CHARS_MAX) : min(end, start + 100) + 2] for start, end in spans
    )


def _tokens(text: str, words: str) -> Iterator[Secret]:
    for prefix, kind, rest in _CUES if re.search(_ANY_CUE, words) else ():
        if prefix in words:
            # With the prefix first, the search skips ahead to it.
            start = re.escape(prefix)
            if not prefix.startswith(("gh", "gl")):
                start += rf"(?:(?<![A-Za-z0-9]{start})|(?<=%[0-9A-F]{{2}}{start}))"
            for secret in _matches(kind, f"({start}{rest})", text):
                token = text[secret.start : secret.end]
                if not (is_placeholder(token) or re.fullmatch(_WORDS, token[len(prefix) :])):
                    yield secret
    for kind, cue, pattern in _MARKED_TOKENS:
        if cue in words:
            yield from _real(_matches(kind, pattern, text), text)


def _real(secrets: Iterator[Secret], text: str) -> Iterator[Secret]:
    return (each for each in secrets if not is_placeholder(text[each.start : each.end]))


def _matches(kind: str, pattern: str, text: str, lowest: int | None = None) -> Iterator[Secret]:
    for match in re.finditer(pattern, text, re.ASCII):
        if (group := match.lastindex) and (lowest is None or grade(match[group]) >= lowest):
            yield Secret(*match.span(group), kind)
