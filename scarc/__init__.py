"""scarc learns small rules from agents' failed tool calls, and enforces them.

Names are imported on first use, so that a hook pays only for what it needs.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from scarc.errors import Blocked as Blocked
    from scarc.errors import InputError as InputError
    from scarc.errors import RuleError as RuleError
    from scarc.errors import ScarcError as ScarcError
    from scarc.errors import TrustError as TrustError
    from scarc.gate.gate import Gate as Gate
    from scarc.gate.verdict import Verdict as Verdict
    from scarc.learner.learn import learn as learn
    from scarc.rules.call import Call as Call
    from scarc.signing.sign import sign as sign
    from scarc.trust.keys import keygen as keygen

__version__ = "0.2.0"

_HOMES = {
    "Blocked": "scarc.errors",
    "Call": "scarc.rules.call",
    "Gate": "scarc.gate.gate",
    "InputError": "scarc.errors",
    "RuleError": "scarc.errors",
    "ScarcError": "scarc.errors",
    "TrustError": "scarc.errors",
    "Verdict": "scarc.gate.verdict",
    "learn": "scarc.learner.learn",
    "keygen": "scarc.trust.keys",
    "sign": "scarc.signing.sign",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'scarc' has no attribute {name!r}")
    return getattr(__import__(_HOMES[name], fromlist=[name]), name)
