"""One quick pass that tells which searches for secrets could find anything in a text."""

import marshal
import re
from string import ascii_letters, ascii_lowercase, ascii_uppercase, digits

from ahocorasick_rs import BytesAhoCorasick, MatchKind

from scarc.rules.values import Json

Hints = dict[str, list[int]]  # where each hint stands in a text

# Each hint is in lower case, with 0 for any digit.
NAMES = frozenset(
    "pass pw secret token key auth credential creds cookie sig pat otp pin ssn cvv cvc card "
    "mnemonic seed recovery backup security mfa jwt bearer ccn cc_n verification".split()
)
TOKEN_STARTS = frozenset(
    "sk- lsv0_ _pat_ xai- pplx- tvly- glpat- gocspx- xox xapp- aiza ya00. hvs. "
    "age-secret 0:aa".split()
)
NUMBERS = frozenset(
    ["0" * 14, "000-00-0000"]
    + [gap.join(["0000", middle, "0000"]) for gap in " -" for middle in ("0000", "000000")]
)
PLACES = frozenset(
    "@,private key,securestring,kv put,kinit,identified,mysql,maria,curl,login,redis-cli,"
    "sshpass,/webhooks/,sudo,valkey-cli,| su ,"
    "openssl,smbclient,sqlplus,lftp, -p, -w".split(",")
)
SIGN_INS = frozenset(
    "pass,pw,login,auth,unlock,crypt,useradd,net use,key,mysql".split(",")
    + [f"{verb}{gap}user" for verb in ("add", "create") for gap in ("", "-", "_")]
)
RANDOM_RUN = "16 letters and digits in a row"
MIXED_WORD = "a word with both cases and a digit"

# Common words with a hint inside them. The longer match wins, so the hint is not seen.
_EVERYDAY = (
    "path patch pattern patient patron compat author design assign signal signed passenger passage "
    "passport bypass passed passing keyword keyboard keys. monkey keyerror ping shipping spin pine "
    "pint pins pinn discard wildcard cardinal card_0 signif task- disk- tokeniz".split()
)
_HINTS = NAMES | TOKEN_STARTS | NUMBERS | PLACES | SIGN_INS
# Matches do not overlap, so two hints that may share a letter are also sought as one.
_OVERLAPS = ("authoriz", "authoris", *(f" -{name}" for name in NAMES if name[0] == "p"))
_SOUGHT = [*_HINTS, *_EVERYDAY, *_OVERLAPS]
_matches = BytesAhoCorasick(
    [text.encode() for text in _SOUGHT], MatchKind.LeftmostLongest
).find_matches_as_indexes
_SHOWN = [
    frozenset(() if text in _EVERYDAY else filter(text.__contains__, _HINTS)) for text in _SOUGHT
]
# A zero byte stands before each short text that `marshal` writes, as a space does before a word.
_FOLDED = bytes.maketrans(
    f"{ascii_uppercase}{digits}\0".encode(), f"{ascii_lowercase}{'0' * 10} ".encode()
)
_RUNS = bytes.maketrans((ascii_letters + digits).encode(), b"x" * 62)
_RUN = b"x" * 16
_CLASSES = bytes.maketrans((ascii_letters + digits).encode(), b"a" * 26 + b"A" * 26 + b"0" * 10)
_SYMBOLS = b"!@#$%^&*?+"
_MIXED = rb"(?<![Aa0])(?=[Aa0]{6})(?=[A0]*+a)(?=[Aa]*+0)[a0]*+A"


def hints_in(text: str) -> Hints:
    data = text.encode("ascii", errors="replace")  # a byte for each character
    run = data.translate(_RUNS).find(_RUN)
    found = {RANDOM_RUN: [run]} if run >= 0 else {}
    if _has_mixed_word(data):
        found[MIXED_WORD] = []
    for index, start, _ in _matches(data.translate(_FOLDED)):
        for hint in _SHOWN[index]:
            found.setdefault(hint, []).append(start + _SOUGHT[index].index(hint))
    return found


def has_hint(value: Json) -> bool:
    """Of all keys and texts at once: `marshal` lays them end to end faster than any walk."""
    try:
        data = marshal.dumps(value, 2)
    except ValueError:  # a subclass of a JSON type, or deep nesting
        return True
    for index, _, _ in _matches(data.translate(_FOLDED)):
        if _SHOWN[index]:
            return True
    return data.translate(_RUNS).find(_RUN) >= 0 or _has_mixed_word(data)


def _has_mixed_word(data: bytes) -> bool:
    classes = data.translate(_CLASSES, _SYMBOLS)
    capitals = classes.translate(None, b"a")
    may_have = capitals.find(b"A0") >= 0 or capitals.find(b"0A") >= 0
    return may_have and re.search(_MIXED, classes) is not None
