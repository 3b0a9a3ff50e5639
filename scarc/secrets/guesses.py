"""Finds a secret that nothing names: a whole word that is spelled as keys and passwords are.

Words that name things are spelled otherwise. Paths, branches and tables have separators or read as
words, hashes are in one case, and most ids have a prefix or a label.
"""

import re
from collections.abc import Iterator

from scarc.secrets.names import is_reference, labels_a_thing
from scarc.secrets.shapes import Span, compiled

_IN_WORD = r"""[^\s\0"'`\\:=;|,()<>\[\]{}]"""
# It stands alone or in quotes, or after `user:` or `name=`, and has a digit.
_WORD = (
    rf"""(?<![^\s"':=])(?={_IN_WORD}{{0,200}}?\d){_IN_WORD}{{6,200}}+={{0,2}}+"""
    r"""(?=[\s"'`\\;|]|\Z)"""
)
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
_LONGEST_MEAN_PIECE = 2.6  # random letters and digits give about 1.9, and names over 3
_PREFIXED = r"[-/]|[a-z]{2,12}[-_/]"
_HAS_SYMBOL = r"(?=.{8})(?=.*[!@#$&^])(?!.*&&)[A-Za-z\d][A-Za-z\d!@#$%&^*?+]*"
_DIGIT_FOR_A_LETTER = r"(?=.*[A-Za-z][013457][a-z]{2})[A-Za-z\d]{6,}"

# Words after which a password is likely, in the same command or line.
_SIGN_IN = (
    r"(?i)(?:pass(?:w(?:or)?d|phrase)|pw\b|(?<![a-z])(?:login|auth(?:enticate)?|unlock)(?![a-z])"
    r"|crypt(?![a-z])|(?:add|create)[-_]?user|useradd|\bnet user?\b|--key\b|\bmysql\b.* -p )"
    r"(?![\w.-]*+/)"
)
_WEAK = r"(?![0-9a-f]{7,19}\Z)(?=.*[A-Za-z]{2})[A-Za-z\d][A-Za-z\d!@#$%&^*?+]*"
_TECHNICAL = (
    r"(?i)(?:sha|aes|rsa|ed|base|utf|latin|u?int|float|python|sqlite|oauth|argon|pbkdf)\d.*"
    r"|\d+[a-z]+|\w+@[a-z]\w*"
)
_LABEL = r"""(?<![\w-])(-[\w-]++(?= )|[\w-]++(?=\\?["']?[:=]))[\\"' :=]{1,6}\Z"""
# Programs whose words are all paths, branches or commits, and the words before a table.
_BEFORE_NAMES = (
    r"""(?<![\w.-])(?:(?:git|cd|ls|mkdir|touch|rm|cp|mv|cat) """
    r"""|(?i:from|into|join|table|update|exists|import|class) ["']?\Z)"""
)
_REACH = 200


def guessed_spans(text: str, may_sign_in: bool) -> Iterator[Span]:
    for match in compiled(_WORD).finditer(text):
        word, start = match[0], match.start()
        is_sure = looks_secret(word)
        if not (is_sure or (may_sign_in and _may_be_password(word))) or word == text:
            continue
        before = text[max(start - _REACH, 0) : start]
        command = compiled(r"(?<!\\)\n|[;|]|&&").split(before)[-1]
        if (is_sure or compiled(_SIGN_IN).search(command)) and not _names_a_thing(command):
            yield match.span()


def looks_secret(word: str) -> bool:
    """It has both cases and a digit, and is random, or has a symbol or a digit for a letter."""
    if word.islower() or word.isupper() or not re.search(r"[0-9]", word) or is_reference(word):
        return False
    if compiled(_TECHNICAL).fullmatch(word) or not re.search("[a-z]", word):
        return False
    is_password = compiled(f"{_HAS_SYMBOL}|{_DIGIT_FOR_A_LETTER}").fullmatch(word)
    return bool(is_password) or _is_random(word)


def _is_random(word: str) -> bool:
    if compiled(_PREFIXED).match(word) or not compiled(r"(?a)[\w+/-]{12,}=*").fullmatch(word):
        return False
    run = max(re.split("[-_+/=]", word), key=len)
    if len(run) < 12 or run.islower() or run.isupper():
        return False
    return len(run) < _LONGEST_MEAN_PIECE * len(compiled(_PIECE).findall(run))


def _may_be_password(word: str) -> bool:
    return bool(compiled(_WEAK).fullmatch(word)) and not compiled(_TECHNICAL).fullmatch(word)


def _names_a_thing(command: str) -> bool:
    """Of the word that comes next."""
    label = compiled(_LABEL).search(command[-50:])
    return bool((label and labels_a_thing(label[1])) or compiled(_BEFORE_NAMES).search(command))
