"""Finds secrets by their own shape: providers' tokens, and card and social security numbers."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

Span = tuple[int, int]

compiled = cache(re.compile)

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
# Each network's first digits and length, whole or in the groups that are printed on a card.
_NUMBER = (
    r"(?a)(?<![\w.-])(?:(?P<card>(?:4\d{3}|5[1-5]\d\d|2[2-7]\d\d|6[0245]\d\d|35\d\d)"
    r"(?P<gap>[ -]?)\d{4}(?P=gap)\d{4}(?P=gap)\d{4}|3[04678]\d\d[ -]?\d{6}[ -]?\d{4,5})"
    r"|(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4})(?![\w-]|\.\d)"
)


def personal_numbers(text: str) -> Iterator[Span]:
    for match in compiled(_NUMBER).finditer(text):
        if not match["card"] or _passes_luhn(match["card"]):
            yield match.span()


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdecimal()]
    doubled = (sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return (sum(digits[::2]) + sum(doubled)) % 10 == 0


def tokens(text: str) -> Iterator[Span]:
    done = 0
    for word in compiled(_WORD).finditer(text):
        if word.end() <= done:
            continue
        patterns = [compiled(_NEWER_TOKENS)] if _may_be_token(word[0]) else []
        if _looks_random(word[0]):
            patterns += _library_patterns()
        for pattern in patterns:
            for match in pattern.finditer(text, word.start(), word.end()):
                if text[max(match.start() - 1, 0) : match.start()].isalnum():
                    continue
                rest = compiled(_TOKEN_END).match(text, max(match.end(), done))
                done = rest.end() if rest else match.end()
                yield match.start(), done


def _may_be_token(word: str) -> bool:
    return (
        not word.islower()
        or any(map(str.isdigit, word))
        or bool(compiled(_RANDOM_RUN).search(word))
    )


def _looks_random(word: str) -> bool:
    """Importing the library takes longer than all the rest of a hook, so paths must not."""
    runs = compiled(_RANDOM_RUN).findall(word)
    is_plain = compiled(_NOT_RANDOM).fullmatch
    return not all(map(is_plain, runs)) or (bool(runs) and "-us" in word)


@cache
def _library_patterns() -> list[re.Pattern[str]]:
    return [
        pattern
        for module, name in _DETECTORS.items()
        for pattern in getattr(import_module(f"detect_secrets.plugins.{module}"), name).denylist
    ]
