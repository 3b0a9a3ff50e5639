"""Finds secrets in text: by their own shape, and by what stands before them.

Every pattern takes time linear in the text, and is compiled only once its hint is seen.
"""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from scarc.secrets.names import HINTS, holds_secret, is_reference, kind_of

Span = tuple[int, int]

# detect-secrets' detectors that know a token by its shape. Those that go by entropy or by a
# short prefix are left out: they take hashes and ids for secrets.
_DETECTORS = {
    "aws": "AWSKeyDetector",
    "azure_storage_key": "AzureStorageKeyDetector",
    "discord": "DiscordBotTokenDetector",
    "github_token": "GitHubTokenDetector",
    "gitlab_token": "GitLabTokenDetector",
    "jwt": "JwtTokenDetector",
    "mailchimp": "MailchimpDetector",
    "openai": "OpenAIDetector",
    "pypi_token": "PypiTokenDetector",
    "sendgrid": "SendGridDetector",
    "slack": "SlackDetector",
    "square_oauth": "SquareOAuthDetector",
    "stripe": "StripeDetector",
    "twilio": "TwilioKeyDetector",
}
# Kinds of token that it does not know, or knows only in an older form.
_NEWER_TOKENS = (
    r"(?<![A-Za-z0-9])(?:sk-(?:ant|proj|svcacct|admin|or|live|test)-[\w-]{12}|sk-[A-Za-z0-9]{20}"
    r"|(?:[sr]k_(?:test|live)|whsec|hf|npm|gsk|r8|gh[pousr]|shp(?:at|ss)|dop_v1|sbp|lin_api|ntn)"
    r"_[A-Za-z0-9]{16}|(?:github_pat|lsv2_(?:pt|sk)|dckr_pat)_[\w-]{20}|(?:xai|pplx|tvly)-\w{24}"
    r"|(?:glpat|GOCSPX|xox[a-z]|xapp)-[\w-]{15}|AIza[\w-]{35}|(?:ya29|hvs)\.[\w-]{20}"
    r"|AGE-SECRET-KEY-1|AKC[A-Za-z0-9]{40}|dapi[0-9a-f]{32}|(?:bot)?\d{8,10}:AA[\w-]{30})"
)
_TOKEN_END = r"[\w-]*+(?:\.[\w-]{16,}+)*+=*+"
_WORD = r"(?a)[\w+/=.:-]{20,2048}"
_RANDOM_RUN = r"[A-Za-z0-9]{16,}"
_NOT_RANDOM = r"[0-9a-f]+|[a-z]{16,30}|[a-z]*+(?:[A-Z]{1,5}[a-z]++)++[A-Z]{0,4}\d{0,3}"

_QUOTED = r"""\\"(?P<e>[^"\\\n]*+)\\"|"(?P<d>(?:[^"\\\n]|\\.)*+)"|'(?P<s>[^'\n]*+)'"""
_BARE = r"""(?:[^\s"'`;&|<>\\]|\\[^\w\s"'])"""
_VALUE = rf"""(?:{_QUOTED}|["']?(?P<bare>{_BARE}{{1,200}}+))"""
_SAME_COMMAND = r"[^\n;|&]{0,300}?"
# `find -name mysql -print` is no password.
_GLUED_PASSWORD = rf"[\w-]{{0,10}} (?:{_SAME_COMMAND} )?-p(?!(?:rint[f0]?|rune|ath|erm)\b){_VALUE}"

# After a name that holds a secret.
_ASSIGNED = (
    rf"""(?:\\?["'])?\]?(?P<sign>[ \t]{{0,20}}(?:=>|:=|==?|:)[ \t]{{0,20}}|[ \t]{{1,20}})"""
    rf"""(?P<scheme>(?<=[:= ])(?:[Bb]earer|[Bb]asic|[Tt]oken|Bot|ApiKey)[ ](?!-))?{_VALUE}"""
)
_CODE = r"[A-Za-z_][\w.]*+[(\[].*|[A-Za-z_.]++[,)]++:?|(?:self|this|os|process|config|args)\..*"
_NOT_A_VALUE = frozenset(
    "true false null none nil yes no str string bool int any optional required missing invalid "
    "expired denied failed incorrect unknown undefined empty text varchar not read write".split()
)

# By a hint in the lower-cased text. The last group that matched is the secret.
_IN_CONTEXT = {
    "://": r"://[^\s/:@'\"]{0,200}+:(?!\d+[/?#,])([^\s/'\"]{1,300})@",
    "-----": r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----"
    r"((?:(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.-]++|[\w+/=\s\\…\[\]]|-(?!----))++)",
    "[…]": r"\[…\]([\w+/=\s\\]++)-----END [A-Z0-9 ]{0,20}PRIVATE KEY",  # its start was cut out
    "bearer": r"(?i)\bbearer[ ]++(?=[a-z_-]{0,40}+[0-9.]\w|[\w-]{20})([\w.~+/=-]{8,}+)",
    "identified": rf"(?i)\bidentified\s++(?:with\s++\w++\s++)?by\s++(?:{_QUOTED})",
    "mysql": rf"\bmysql{_GLUED_PASSWORD}",
    "maria": rf"\bmariadb{_GLUED_PASSWORD}",
    "curl": r"\bcurl (?:[^\n;|]|(?<=\\)\n){0,500}?(?<= )(?:-[a-zA-Z]{0,4}u ?|--(?:proxy-)?user[ =])"
    r"""["']?[^\s:'"]{0,200}+:([^\s'"]++)""",
    "login": rf"\b(?:docker|podman|az|oc|helm registry) login (?:{_SAME_COMMAND} )?-p ?{_VALUE}",
    "redis-cli": rf"\bredis-cli (?:{_SAME_COMMAND} )?-a {_VALUE}",
    "sshpass": rf"\bsshpass -p ?{_VALUE}",
    "cookie": r"(?i)\bcookie: ?([\w.-]{1,100}+=[^\n'\"]++)",
    "/webhooks/": r"discord(?:app)?\.com/api/webhooks/\d++/([\w-]++)",
    " key": r"(?i)\b(?:api|access|secret|license) key(?: provided| is)?:? [\"']?"
    r"(?=[a-z_-]{0,40}+\d)([\w+/=-]{8,}+)",
    "password is": rf"(?i)\bpassword is:? (?=[\"']|\S{{0,40}}\d){_VALUE}",
}

_compiled = cache(re.compile)


def secret_spans(text: str, lowered: str, named: bool, long_word: bool) -> Iterator[Span]:
    if named:
        yield from _after_names(text)
    for hint, pattern in _IN_CONTEXT.items():
        if hint in lowered and (hint != "://" or "@" in text):
            yield from _in_context(_compiled(pattern), text)
    if long_word:
        yield from _tokens(text)


def _in_context(pattern: re.Pattern[str], text: str) -> Iterator[Span]:
    done = 0
    while match := pattern.search(text, done):
        start, end = _span_of(match)
        if not is_reference(text[start:end]):
            yield start, end
        done = max(end, match.end())


def _after_names(text: str) -> Iterator[Span]:
    done = 0
    for word in _compiled(r"[\w.-]{3,}+(?=[\\\"'\] \t:=])").finditer(text):
        name = word[0]
        if word.start() < done or len(name) > 100 or not _is_hinted(name):
            continue
        match = _compiled(_ASSIGNED).match(text, word.end())
        if match and _assigns_secret(name, match, text[max(word.start() - 1, 0) : word.start()]):
            start, done = _span_of(match, in_shell=":" not in match["sign"])
            yield start, done


def _span_of(match: re.Match[str], in_shell: bool = True) -> Span:
    """A bare value was matched only far enough to judge it. Outside a shell, `&` is part of it."""
    start, end = match.span(match.lastindex or 0)
    if match.lastgroup != "bare":
        return start, end
    rest = _compiled(f"{_BARE}*+" if in_shell else r"""[^\s"'`\\]*+""").match(match.string, end)
    value = match.string[start : rest.end() if rest else end]
    return start, start + len(value.rstrip(",;)}]") or value)


def _is_hinted(name: str) -> bool:
    return any(map(name.lower().__contains__, HINTS))


def _assigns_secret(name: str, match: re.Match[str], before: str) -> bool:
    value, sign = match[match.lastindex or 0], match["sign"]
    if is_reference(value) or not holds_secret(name, value):
        return False
    if not sign.strip():
        return _follows_option(name, value, quoted=not match["bare"])
    if not match["bare"]:
        return True
    if value.lower().rstrip(",.)}") in _NOT_A_VALUE or value[0] in "{[(":
        return False
    if sign == "=":
        return name.isupper() or name[0] == "-" or not _compiled(_CODE).fullmatch(value)
    # Prose, code, YAML and headers all look like this. "/etc/passwd: No such file" is none.
    if before in ("/", ":") or _compiled(_CODE).fullmatch(value) or value[0] in "/:=":
        return False
    end = match.end() + len(
        re.split(r"""[\s"'\\]""", match.string[match.end() : match.end() + 200])[0]
    )
    ends_line = match.string[end : end + 1] in ("", "\n", "\r", '"', "'", "\\")
    is_setting = ends_line and sign[0] == ":" and kind_of(name) != "token"
    return bool(match["scheme"]) or _has_digit(value) or is_setting


def _follows_option(name: str, value: str, quoted: bool) -> bool:
    if name.startswith("-"):
        return not value.startswith("-")
    if name.lower() == "password":  # SQL's PASSWORD 'x', and .netrc
        return quoted or (_has_digit(value) and not value.isdigit() and "/" not in value)
    if len(value) >= 20 and _has_digit(value) and value.replace("_", "").isalnum():
        return True  # as in "the token … has expired"
    return name.lower().endswith(("secret_access_key", "session_token", "authtoken", "requirepass"))


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _tokens(text: str) -> Iterator[Span]:
    done = 0
    for word in _compiled(_WORD).finditer(text):
        if word.end() <= done:
            continue
        patterns = [_compiled(_NEWER_TOKENS)] if _may_be_token(word[0]) else []
        if _looks_random(word[0]):
            patterns += _library_patterns()
        for pattern in patterns:
            for match in pattern.finditer(text, word.start(), word.end()):
                if text[max(match.start() - 1, 0) : match.start()].isalnum():
                    continue
                rest = _compiled(_TOKEN_END).match(text, max(match.end(), done))
                done = rest.end() if rest else match.end()
                yield match.start(), done


def _may_be_token(word: str) -> bool:
    return not word.islower() or _has_digit(word) or bool(_compiled(_RANDOM_RUN).search(word))


def _looks_random(word: str) -> bool:
    """Importing the library takes longer than all the rest of a hook, so paths must not."""
    runs = _compiled(_RANDOM_RUN).findall(word)
    is_plain = _compiled(_NOT_RANDOM).fullmatch
    return not all(map(is_plain, runs)) or (bool(runs) and "-us" in word)


@cache
def _library_patterns() -> list[re.Pattern[str]]:
    return [
        pattern
        for module, name in _DETECTORS.items()
        for pattern in getattr(import_module(f"detect_secrets.plugins.{module}"), name).denylist
    ]
