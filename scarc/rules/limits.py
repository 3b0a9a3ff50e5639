"""The language's limits. Past one, input is refused and a call is blocked."""

MAX_DEPTH = 100
MAX_PATTERN_LENGTH = 10_000
MAX_RULES = 200_000
MAX_TESTS = 100_000
MAX_ARGUMENT_BYTES = 64 * 1024 * 1024
MAX_COMBINATIONS = 10_000
TOO_MANY_COMBINATIONS = f"the lists give more than the limit of {MAX_COMBINATIONS:,} combinations"
MAX_REPEATED = 200_000
MAX_INHERITED = 1_000
MAX_REREADING = 20
MAX_AMOUNT_DIGITS = 100
MAX_KEPT_CALLS = 100_000
RUN_SECONDS = 7 * 24 * 3600  # how long a run is kept after its last call


class LimitExceeded(Exception):
    """A call is past a limit, which the message names."""
