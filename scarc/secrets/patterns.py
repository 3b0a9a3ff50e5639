"""Finds secrets in text by what stands beside them: a name, or their place in a command.

Every pattern takes time linear in the text, and is compiled only once its hint is seen.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from string import ascii_letters, digits
from sys import maxsize

from scarc.secrets.guesses import guessed_spans
from scarc.secrets.hints import (
    MIXED_WORD,
    NAMES,
    NUMBERS,
    RANDOM_RUN,
    SIGN_INS,
    TOKEN_STARTS,
    Hints,
)
from scarc.secrets.names import Naming, holds_secret, is_opaque, is_reference, naming_of
from scarc.secrets.shapes import Span, compiled, personal_numbers, tokens

_QUOTED = r"""\\"(?P<e>[^"\\\n]*+)\\"|"(?P<d>(?:[^"\\\n]|\\.)*+)"|'(?P<s>[^'\n]*+)'"""
_BARE = r"""(?:[^\s"'`;&|<>\\]|\\[^\w\s"'])"""
_VALUE = rf"""(?:{_QUOTED}|["']?(?P<bare>{_BARE}{{1,200}}+))"""
_SAME_COMMAND = r"[^\n;|&]{0,300}?"
# `find -name mysql -print` is no password.
_GLUED_PASSWORD = rf"[\w-]{{0,10}} (?:{_SAME_COMMAND} )?-p(?!(?:rint[f0]?|rune|ath|erm)\b){_VALUE}"

_CURL = r"\bcurl [^\n;|]{0,500}?(?<= )"

_NAME = r"""[\w.-]{2,100}+(?=[\\"'\] \t\r\n:=>])"""
_IN_NAME = ascii_letters + digits + "_.-"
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

_ARGUMENT = rf"""["'], ?(?:{_QUOTED})"""
_TYPED = rf""": ?&?[Ss]tr(?:ing)?(?P<sign> ?= ?)(?=["']){_VALUE}"""
_MEMBER = r"""[\s,]*+\\?["']?(?P<name>[\w.-]{1,100}+)"""
# A name, and then its value under a label: in YAML, JSON, XML or a command's options.
_LABELLED = (
    r"""\\?["']?(?:[\s,]{1,40}\\?["']?value\\?["']?[:=] ?|>(?=[^<\n]{1,200}</)"""
    rf"""| (?:{_SAME_COMMAND} )?--(?:value|body|secret-string|plain)[ =]){_VALUE}"""
)
_SURE = Naming("password", False), Naming("secret", False)
# A program that reads a secret from its input: its name says so, or an option does.
_ASKS = r"(?<![\w/.-])(?:\w{0,20}passwd|cryptsetup|kinit)\b"
_READS_SECRET = (
    r"(?:sudo (?:-\w++ ){0,4}?-[a-zA-Z]{0,3}S|su |[^\n;|&]{0,200}?"
    r"(?:--(?:password|passphrase|token)-(?:stdin|fd)|--with-(?:api-key|token)"
    rf"|{_ASKS}|\b(?:env add|secrets? (?:set|create|put|versions add))\b))"
)
_ECHOED = rf"""\b(?:echo|printf) (?:-[ne]++ |["']%s(?:\\n)?["'] )?{_VALUE}"""
_SIGN_INS = (
    r"(?:(?:npm|docker|podman|buildah|skopeo|nerdctl|oras|az|oc|cf|registry) login|twine"
    r"|mongo[a-z]{0,7}|cqlsh|cypher-shell|beeline|useradd|usermod)"
)

# The hints that a pattern needs, and the pattern. The last group that matched is the secret.
_IN_CONTEXT = (
    (
        "@",
        r"://[^\s/:@'\"]{0,200}+:(?!\d++[/?#,]|\$\{?\w++\}?/)([^\s'\"@]{1,300}+(?:@[^\s/'\"]{1,300})?)@",
    ),
    ("@", r"://(?=[A-Za-z_-]{0,60}+\d)([\w-]{20,300}+)(?::|:x-oauth-basic)?@"),
    (
        "private key",
        r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----"
        r"((?:(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.-]++|[\w+/=\s\\…\[\]]|-(?!----))++)",
    ),
    ("private key", r"\[…\]([\w+/=\s\\]++)-----END [A-Z0-9 ]{0,20}PRIVATE KEY"),  # cut at its start
    ("bearer", r"(?i)\bbearer[ ]++(?=[a-z_-]{0,40}+[0-9.]\w|[\w-]{20})([\w.~+/=-]{8,}+)"),
    ("identified", rf"(?i)\bidentified\s++(?:with\s++\w++\s++)?by\s++(?:{_QUOTED})"),
    ("mysql", rf"\bmysql{_GLUED_PASSWORD}"),
    ("maria", rf"\bmariadb{_GLUED_PASSWORD}"),
    (
        "curl",
        rf"""{_CURL}(?:-[a-zA-Z]{{0,4}}[uU] ?|--(?:proxy-)?user[ =])["']?"""
        r"""(?:[^\s:'"]{0,200}+:([^\s'"]++)|([\w-]{16,200}+):)""",
    ),
    ("curl", rf"""{_CURL}(?:-[a-zA-Z]{{0,4}}b ?|--cookie[ =])(?=["']?[\w.-]{{1,100}}+=){_VALUE}"""),
    (" -p", rf"\b{_SIGN_INS} (?:{_SAME_COMMAND} )?-p ?(?!-){_VALUE}"),
    (
        " -p",
        rf"\b(?:sqlcmd|bcp|zip|unzip|ipmitool|mosquitto_\w+) (?:{_SAME_COMMAND} )?-P ?{_VALUE}",
    ),
    (" -p", rf"\b(?:7z[az]?|rar|unrar){_GLUED_PASSWORD}"),
    (" -w", rf"\b(?:ldap[a-z]++|security add-[a-z-]++) (?:{_SAME_COMMAND} )?-w ?{_VALUE}"),
    *(
        (
            client,
            rf"\b{client} (?:{_SAME_COMMAND} )?(?:-a|(?i:auth)(?: \w++(?= [^\s;|&<>-]))?) {_VALUE}",
        )
        for client in ("redis-cli", "valkey-cli")
    ),
    ("sshpass", rf"\bsshpass (?:-v |-P ?\S++ ){{0,2}}-v?p ?{_VALUE}"),
    (
        "pass",
        rf"\b(?:ht|mosquitto_)passwd (?:-\w++ (?:\d++ )?){{0,4}}?-\w{{0,4}}b\w{{0,4}} "
        rf"(?:[^\s;|&<>]++ ){{1,6}}(?!\d>){_VALUE}(?= *+(?:$|[\n;|&>)]|\d>))",
    ),
    ("openssl", rf"\bopenssl (?:{_SAME_COMMAND} )?(?:-k |-pass(?:in|out|word)? pass:){_VALUE}"),
    ("smbclient", r"""(?:-U ?|--user=)["']?[^\s%]{1,100}+%([^\s'"]++)"""),
    ("sqlplus", r"""\bsqlplus (?:-\w++ )?["']?\w{1,100}+/([^\s@'"]++)"""),
    ("lftp", r"""-u ["']?[^\s,]{1,100}+,([^\s'"]++)"""),
    ("secret", rf"\bgh secret set {_SAME_COMMAND} -b ?{_VALUE}"),
    ("login", r"\bvault login (?!-)([\w.-]{8,}+)(?!=)"),
    ("@", r"https?://(?=[A-Za-z]{0,20}+\d)(?=[a-z\d]{0,20}+[A-Z])([A-Za-z\d]{12,19}+)@"),
    ("key", r"[?&]key=(?=[A-Za-z_-]{0,60}+\d)([\w-]{20,}+)(?![./%])"),
    ("key", rf"\bssh-keygen (?:{_SAME_COMMAND} )?-N {_VALUE}"),
    ("key", rf"\bssh-keygen (?:{_SAME_COMMAND} )?-P {_VALUE}"),
    ("@", r"(?<![\w.-])[\w.-]{1,100}+:([^\s'\"]{1,200}?)@(?:tcp|unix)\("),
    ("auth", rf"""\b(?:auth=|BasicAuth)\([^,\n]{{1,100}}+, ?(?:{_QUOTED})"""),
    ("securestring", rf"(?i)\bConvertTo-SecureString (?:-String )?(?!-){_VALUE}"),
    ("secret", rf"\buser-secrets set [^\s;|&]{{1,100}}+ {_VALUE}"),
    ("cookie", r"(?i)\bcookie: ?([\w.-]{1,100}+=[^\n'\"]++)"),
    ("/webhooks/", r"discord(?:app)?\.com/api/webhooks/\d++/([\w-]++)"),
    (
        "key",
        r"(?i)\b(?:api|access|secret|license) key(?: provided| is)?:? [\"']?"
        r"(?=[a-z_-]{0,40}+\d)([\w+/=-]{8,}+)",
    ),
    ("pass", rf"(?i)\bpassword is:? (?=[\"']|\S{{0,40}}\d){_VALUE}"),
)
_BY_HINT = {hint: [p for other, p in _IN_CONTEXT if other == hint] for hint, _ in _IN_CONTEXT}
_PIPED_HINTS = frozenset(["sudo", "| su ", "pass", "token", "secret", "key", "kinit", "crypt"])
_PIPED = (
    rf"{_ECHOED} ?\| ?{_READS_SECRET}",
    rf"(?:\bsudo -S|--password-stdin|--with-token|{_ASKS}){_SAME_COMMAND}<<< ?{_VALUE}",
)
_INTO_FILE = r""" ?>>? ?["']?([^\s"';|&]{1,200}+)"""
_PLACE_HINTS = _PIPED_HINTS.union(_BY_HINT, ["kv put"])
_GAP = r"(?:[ \t]|\\\r?\n){2,}+|\t|\\\r?\n"
# A command that fills a store of secrets, each of whose NAME=VALUE is one.
_STORES = r"\b(?:secrets? (?:set|create|put)|create secret|kv put) [^\n;|&]{1,2000}+"
_PAIR = rf"(?<= )(?:--from-literal[= ])?[\"']?\w[\w.-]{{0,100}}+=(?!@|-\s){_VALUE}"
# Any other program's `-u USER -p X`, where X may as well be a port or a folder.
_AFTER_USER = rf" (?:-[uU]|--user(?:name)?)[ =][^\s;|&]{{1,100}}+ -[pP] {_VALUE}"


def secret_spans(text: str, hints: Hints) -> Iterator[Span]:
    if named := NAMES.intersection(hints):
        yield from _after_names(text, sorted(at for hint in named for at in hints[hint]))
    if not _PLACE_HINTS.isdisjoint(hints):
        yield from _with_single_spaces(text, hints)
    if RANDOM_RUN in hints or not TOKEN_STARTS.isdisjoint(hints):
        yield from tokens(text)
    if not NUMBERS.isdisjoint(hints):
        yield from personal_numbers(text)
    if (may_sign_in := not SIGN_INS.isdisjoint(hints)) or MIXED_WORD in hints:
        yield from guessed_spans(text, may_sign_in)


def _with_single_spaces(text: str, hints: Hints) -> Iterator[Span]:
    """The patterns expect one space between words, but a command may be spread over lines."""
    if "  " not in text and "\t" not in text and "\\\n" not in text and "\\\r" not in text:
        yield from _in_places(text, hints)
        return
    spans = list(_in_places(compiled(_GAP).sub(" ", text), hints))
    ends, lost = [0], [0]  # where each gap ends in the shorter text, and all that was cut by then
    for gap in compiled(_GAP).finditer(text) if spans else ():
        lost.append(lost[-1] + len(gap[0]) - 1)
        ends.append(gap.end() - lost[-1])
    for start, end in spans:
        yield start + lost[bisect_right(ends, start) - 1], end + lost[bisect_right(ends, end) - 1]


def _in_places(text: str, hints: Hints) -> Iterator[Span]:
    for hint in hints:
        for pattern in _BY_HINT.get(hint, ()):
            yield from _in_context(pattern, text)
    if not _PIPED_HINTS.isdisjoint(hints) and (
        "echo " in text or "printf " in text or "<<<" in text
    ):
        for pattern in _PIPED if "|" in text or "<<<" in text else ():
            yield from _in_context(pattern, text)
        yield from _saved(text)
    if "secret" in hints or "kv put" in hints:
        for command in compiled(_STORES).finditer(text):
            yield from _in_context(_PAIR, text, *command.span())
    if " -p" in hints:
        for start, end in _in_context(_AFTER_USER, text):
            if is_opaque(text[start:end]) and not text[start:end].islower():
                yield start, end


def _saved(text: str) -> Iterator[Span]:
    """What is echoed into a file whose name says that it holds a secret."""
    for match in compiled(_ECHOED).finditer(text) if ">" in text else ():
        start, end = _span_of(match)
        if (file := compiled(_INTO_FILE).match(text, match.end())) and " " not in text[start:end]:
            name = file[1].rpartition("/")[2].removesuffix(".txt")
            if naming_of(name) in _SURE and not is_reference(text[start:end]):
                yield start, end


def _in_context(pattern: str, text: str, done: int = 0, limit: int = maxsize) -> Iterator[Span]:
    while match := compiled(pattern).search(text, done, limit):
        start, end = _span_of(match)
        if not is_reference(text[start:end]):
            yield start, end
        done = max(end, match.end())


def _after_names(text: str, hinted: list[int]) -> Iterator[Span]:
    done = 0
    for at in hinted:
        if at < done:
            continue
        lead = text[max(at - 100, 0) : at]
        start = at - len(lead) + len(lead.rstrip(_IN_NAME))
        if word := compiled(_NAME).match(text, start):
            done = word.end()
            if naming_of(word[0]):
                for span in _values_of(word[0], text, done, text[max(start - 20, 0) : start]):
                    done = span[1]
                    yield span


def _values_of(name: str, text: str, end: int, before: str) -> Iterator[Span]:
    match = compiled(_LABELLED).match(text, end)
    if match and not before.endswith("</") and _is_secret(name, match[match.lastindex or 0]):
        yield _span_of(match)
    elif before.endswith(('("', "('")) and (match := compiled(_ARGUMENT).match(text, end)):
        value = match[match.lastindex or 0]  # a list of columns looks the same
        if _is_secret(name, value) and is_opaque(value.rpartition(" ")[2]):
            yield _span_of(match)
    elif match := compiled(_TYPED).match(text, end) or compiled(_ASSIGNED).match(text, end):
        if (match["bare"] or "").startswith("{") and ":" in match["sign"]:
            yield from _members(name, text, match.start("bare") + 1)
        elif _assigns_secret(name, match, before):
            yield _span_of(match, in_shell=":" not in match["sign"])


def _members(name: str, text: str, at: int) -> Iterator[Span]:
    """The texts of an object, such as `"password": {"value": "…"}`."""
    while (key := compiled(_MEMBER).match(text, at)) and (
        match := compiled(_ASSIGNED).match(text, key.end())
    ):
        if match["bare"]:
            return
        value = match[match.lastindex or 0]
        if _is_secret(key["name"], value) or _is_secret(f"{name}.{key['name']}", value):
            yield _span_of(match)
        at = match.end()


def _is_secret(name: str, value: str) -> bool:
    return holds_secret(name, value) and not is_reference(value)


def _span_of(match: re.Match[str], in_shell: bool = True) -> Span:
    """A bare value was matched only far enough to judge it. Outside a shell, `&` is part of it."""
    start, end = match.span(match.lastindex or 0)
    if match.lastgroup != "bare":
        return start, end
    rest = compiled(f"{_BARE}*+" if in_shell else r"""[^\s"'`\\]*+""").match(match.string, end)
    value = match.string[start : rest.end() if rest else end]
    return start, start + len(value.rstrip(",;)}]") or value)


def _assigns_secret(name: str, match: re.Match[str], before: str) -> bool:
    value, sign = match[match.lastindex or 0], match["sign"]
    if not _is_secret(name, value):
        return False
    if not sign.strip():
        return _follows_word(name, value, before, quoted=not match["bare"])
    if not match["bare"]:
        return True
    if value.lower().rstrip(",.)}") in _NOT_A_VALUE or value[0] in "{[(":
        return False
    if sign == "=":
        return name.isupper() or name[0] == "-" or not compiled(_CODE).fullmatch(value)
    # Prose, code, YAML and headers all look like this. "/etc/passwd: No such file" is none.
    if before.endswith(("/", ":")) or compiled(_CODE).fullmatch(value) or value[0] in "/:=":
        return False
    end = match.end() + len(
        re.split(r"""[\s"'\\]""", match.string[match.end() : match.end() + 200])[0]
    )
    ends_line = match.string[end : end + 1] in ("", "\n", "\r", '"', "'", "\\")
    is_setting = ends_line and sign[0] == ":" and naming_of(name) in _SURE
    return bool(match["scheme"]) or _has_digit(value) or is_setting


def _follows_word(name: str, value: str, before: str, quoted: bool) -> bool:
    is_variable = name.isupper() and "_" in name
    is_set = compiled(r"(?i)\b(?:env|arg|set(?:x|env| -\w+)?) $").search(before)
    if name.startswith("-") or (is_set and (is_variable or is_opaque(value))):
        return not value.startswith("-")
    if name.lower() == "password":  # SQL's PASSWORD 'x', and .netrc
        return quoted or (_has_digit(value) and not value.isdigit() and "/" not in value)
    if len(value) >= 20 and _has_digit(value) and value.replace("_", "").isalnum():
        return True  # as in "the token … has expired"
    return name.lower().endswith(("secret_access_key", "session_token", "authtoken", "requirepass"))


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
