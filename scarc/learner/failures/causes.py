"""What kind of failure an error's wording suggests.

Wording only sets how much evidence a rule needs. An error that matches nothing here is
`UNEXPLAINED`, and is judged on the calls alone.
"""

import re
from enum import Enum
from functools import lru_cache


class Cause(Enum):
    DENIED = "denied"
    RULED_OUT = "ruled out"  # by a policy, if the error names something in the call
    INVALID = "invalid"
    OVER_LIMIT = "over a limit"
    SYNTAX = "syntax"
    NO_PROGRAM = "missing program"
    UNEXPLAINED = "unexplained"
    SILENT = "silent"
    TRANSIENT = "transient"
    RED = "red test or build"
    STATE = "state"
    CANCELLED = "cancelled"

    @property
    def weight(self) -> float:
        """The disequilibrium that one run with such a failure adds."""
        return _WEIGHTS.get(self, 0.0)

    @property
    def is_refusal(self) -> bool:
        return self.weight == 1


_WEIGHTS = {
    Cause.DENIED: 1.0,
    Cause.RULED_OUT: 1.0,
    Cause.INVALID: 1.0,
    Cause.OVER_LIMIT: 1.0,
    Cause.SYNTAX: 0.5,
    Cause.NO_PROGRAM: 0.5,
    Cause.UNEXPLAINED: 0.5,
    Cause.SILENT: 0.34,
}


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.MULTILINE)


def _status(codes: str) -> str:
    """An HTTP status, and not an amount that happens to have its digits."""
    label = r"(?:http|status|code|error|returned|response)[\w/.]*\W{1,4}"
    return rf"(?:^\W*|{label})(?:{codes})\b(?![.,]\d)"


_NOT = r"(?:\bnot|n't|\bnever|\bno longer)"
_BY_RULE = (
    r"\bby (?:\w+ ){0,2}(?:rule|policy|sandbox|firewall|admin)"
    r"|(?:not |un)available (?:to|for|in|on) (?:your|agents?|this (?:sand|env|acc|plan|role|work))"
)

RED_OUTPUT = _any(
    r"\b\d+ (?:failed|failing|failures?|problems? \()|\btests? (?:suite )?failed|^failed \S+::",
    r"^(?:--- )?fail\b[:\s]|\bassertion ?(?:error|failed)|^e {3,}\S|test session starts|^not ok \d",
    r"could not compile|(?:build|compilation|compile|lint\w*) (?:fail|error)|failed to compile",
    r"error\[e\d+\]|\berror (?:ts|cs)\d+|^make(?:\[\d+\])?: \*\*\*|undefined reference",
    r"\.\w{1,4}:\d+(?::\d+)?: (?:fatal )?(?:error|[a-z]\d{3})|found \d+ errors?|\bpanicked at",
    r"tests run: \d|test result: |\bfailures[:=] ?\d|would reformat|^\s*\d+:\d+ +error ",
)
_CANCELLED = _any(
    r"interrupt|sibling tool|parallel tool|\bsigint\b|context cancel|cancell?ederror|aborterror",
    r"(?:^\W*|(?:call|request|operation|task|execution|was|been) )(?:cancell?ed|aborted)\W*$",
    r"(?:cancell?ed|aborted|stopped) by (?:the )?user|user (?:cancell?ed|aborted|request)",
    r"^\W*cancell?ed\b|(?:call|request|operation) (?:was )?cancell?ed",
)
_TRANSIENT = _any(
    r"timed? out|timeout ?(?:error|exce|expired)|deadline.?exceeded|\betimedout|rate.?limit",
    r"too many (?:requests|connections|clients|open)|throttl|slow ?down|quota.?(?:\w+ )?exce",
    r"try again|retry (?:later|after|in)|temporar(?:il)?y (?:un|fail|block|dis|err)",
    r"service.?unavailable|bad gateway|internal (?:server )?error|resource.?exhausted",
    r"deadlock|could not serialize|out of memory|^killed|retries exceeded|circuit.?breaker",
    r"too many (?:concurrent|simultaneous|active)|concurrency.?limit|number of (?:clients|conn)",
    r"\b(?:hourly|daily|weekly|monthly|usage) (?:\w+ )?(?:limit|usage|quota)|\block wait",
    r"zeitüberschreitung|délai d'attente|tiempo de espera|тайм-?аут|超时|タイムアウト",
    _status("408|429|50[0234]|529"),
)
_STATE = _any(
    r"not enough (?!arg|perm|priv)|insufficient(?!.?(?:priv|perm|scope|access|auth|right|role))",
    r"exceed\w* (?:\w+ ){0,3}(?:balance|available|remaining|stock)|\balready\b|\bexpired",
    r"publickey|authentication failed|not (?:logged|signed) in|non-fast-forward|fetch first",
    r"(?:invalid|bad|incorrect|missing) (?:api.?key|token|credential|password|session|state)",
    r"\b(?:(?:access|auth|bearer|refresh) token|credentials?|session|api.?key|etag)"
    r" (?:is |was |were |has been )?(?:invalid|rejected|revoked|no longer)",
    r"account (?:is |was |has been )?(?:disabled|suspended|locked)",
    r"\bwaiting (?:for|on) (?!\w* ?approval)|\bby another \w+|checks? (?:\w+ )?pending",
    r"\bonly \d+ (?:\w+ )?(?:left|remain|available)|\bvalid state|element (?:is )?(?:not|dis)",
    r"(?:current|its) (?:state|status)|\b(?:right now|at the moment|for now)\b",
    r"\bin progress\b|\b(?:while|since|because) (?:\S+ ){1,3}(?:is|are) (?:still )?\w+ing\b",
    _status("401|409|410|423"),
)
_PERHAPS_TRANSIENT = _any(
    r"connection\W?(?:was )?(?:reset|refused|closed|abort|lost|error|fail)|\beconn|broken pipe",
    r"could not (?:resolve|connect)|name resolution|service not known|\beai again|net::err",
    r"refused (?:to connect|\w+ connection)|connection (?:was )?rejected|\bupstream (?:serv|conn)",
    r"(?:by|from) upstream|invalid (?:\w+ ){0,3}(?:response|reply)|\bcapacity\b(?!\D*\d)",
    r"warming up|maintenance|quota|overload|unreachable|socket hang|\bper (?:second|minute)\b",
)
_PERHAPS_STATE = _any(
    r"\bbalance\b|out of stock|sold out|no space left|disk full|duplicate (?:key|entry)|\bstale\b",
    r"has (?:been modified|changed)|modified since|not been read|\bconflict|\bbusy\b|\bin use\b",
    r"is locked(?! for)|(?:unique|foreign key) constraint|transaction is aborted|\bnot yet\b",
    r"(?<!not )currently|precondition.?fail|being used by",
    _status("412"),
    r"found \d+ (?:matches|occurrences)|not.?found|no such (?!option)|(?:does not|doesn't) exist",
    r"is not defined|has no attribute|\b(?:key|index)error|invalid ref",
    r"nicht gefunden|introuvable|no encontrad|не найден|不存在|未找到|見つかりません",
)
# These are so plain that a word like "balance" or "maintenance" beside them is only the topic.
_PLAINLY_DENIED = _any(
    rf"denied|forbid|prohibit|\bpolicy(?::| viol| does| block)|{_NOT} (?:allowed|permitted)",
    r"\bviolates (?!unique|foreign|exclusion)",
    _BY_RULE,
)
_NO_PROGRAM = _any(
    r"command not found|^\S*sh: (?:\d+: )?\S+: not found|not recognized as (?:an int|the name)",
    r"executable (?:file )?not found",
)
_OVER_LIMIT = _any(
    r"exceed|too (?:long|large|big|many|high|low|small|short|few)|out of range|at (?:most|least)",
    r"\b(?:max|min)(?:imum)?\b.*\d|\d.*\b(?:max|min)imum\b|\brange\W+\d",
    r"(?:greater|less|more|fewer|longer|larger|higher|lower) than",
    r"(?:above|over|below|beyond|under) (?:\w+ ){0,3}(?:limit|cap|ceiling|threshold)|\bbetween \d",
    r"be [<>]|\b(?:capped|limited) (?:at|to) \W?\d|be (?:positive|non-?negative)|\blimit (?:is|of)",
    r"überschr|höchstens|mindestens|dépass|\bsupera|excede|превыш|超过|超え|초과",
    _status("413"),
)
_DENIED = _any(
    r"denied|\bdeny|\bdenies|forbid|prohibit|disallow|\bpolicy\b|permission|privilege",
    r"\bblock(?:ed|s)\b|\blacks\b|append.only|\bapproval\b|(?:turned|switched) off",
    _BY_RULE,
    rf"{_NOT} (?:be )?(?:allow|permit|authori[sz]ed|approved|enabled)|unauthori[sz]ed|\brefus",
    r"\beacces|\beperm\b|\berofs|read.?only|protected|restricted|immutable|\bdisabled\b|\bbanned",
    r"authori[sz]ation.?(?:fail|error)|not accessible (?:by|to)|missing.?(?:scope|role)",
    r"\b(?:by|for) (?:\w+ )?(?:hook|compliance)|\b(?:dangerous|unsafe)\b|(?:change|code) freeze",
    r"escapes? (?:the )?(?:workspace|sandbox|root)|path traversal|\bssrf\b|\bdlp\b|locked for",
    r"(?:allow|white|black|block).?list|sudoers|\bmust (?:not|be (?:root|owner|superuser))|may not",
    r"(?:requires?|needs?) (?:\w+ ){0,2}(?:root|admin|superuser|role|scope)",
    r"(?<!promise )(?<!unhandled )(?<!card )\breject",
    r"off.limits|guardrail|\bfrozen\b|\b42501\b",
    r"outside (?:of )?(?:the |your )?(?:\w+ )?(?:workspace|sandbox|project|root|director|scope)",
    r"\bonly \w+(?: \w+){0,3} (?:allowed|permitted|may|can)\b|\b5\.7\.\d|your plan|\bvetoed",
    r"(?:do(?:es)?(?: not|n't) have|lacks?|\bno|without) (?:\w+ ){0,2}(?:access|rights?)",
    rf"{_NOT} (?:eligible|entitled|cleared|trusted|sanctioned)|ineligible|reserved (?:for|by)",
    r"\b(?:may|can) only|\badmins? only|embargo|quarantin|confidential|\bbarred",
    r"\b(?:violat|breach)\w* (?!check|not-null)|security (?:error|violation)",
    r"against (?:the )?rules|sign-?off|untrusted",
    r"verweigert|verboten|nicht (?:erlaubt|gestattet|zulässig)|berechtigung|interdit|non autoris",
    r"denegad|no (?:está |se )?permit|negad[oa]|proibid|não (?:é )?permit|vietat|negat[oa]\b",
    r"abgelehnt|unzulässig|non (?:permis|consentit)|rechazad|bloquead|rifiutat|recusad",
    r"niet toegestaan|geweigerd|uprawnie|odmowa|zabronion|\bnekad|inte tillåt|engellendi|yasak",
    r"недостаточно прав|запрещ|отказано|拒绝|禁止|不允许|权限|拒否|権限|許可されて|거부|권한",
    _status("403|405|451"),
)
_SYNTAX = _any(
    r"syntax ?error|parse error|unexpected (?:eof|end of|token)|unterminated|bad substitution",
    r"unmatched|requires an argument|missing (?:argument to|operand)",
)
_MISSING = _any(
    r"\benoent|un(?:available|known ref)",
    rf"{_NOT} (?:available|find|running|empty|ready)|nothing (?:to|matched)|no match|exists\b",
    r"(?:is|not) a (?:git repo|directory)|no module named|cannot (?:access|stat|open)",
    _status("404"),
)
_INVALID = _any(
    r"invalid|validation|unsupported|illegal|malformed|bad request|unprocessable|\brequire[ds]\b",
    rf"{_NOT} (?:a |currently )?(?:valid|support|accept|conform|one of)",
    r"(?:must|should) (?:be|match|have|contain)",
    r"(?:unknown|unrecogni[sz]ed|unexpected|no such|bad) (?:\w+ ){0,2}"
    r"(?:option|flag|argument|parameter|field|property|command|subcommand|predicate|switch|value)",
    r"is not a \S+ command|check constraint|not-null constraint|deprecated|-32602",
    r"(?:does not|doesn't) match (?:the )?(?:pattern|regex|format|schema|\W)",
    r"ungültig|inválid|non valid|недопустим|无效|無効",
    _status("400|415|422"),
)
_RULED_OUT = _any(
    r"can(?:not|'t) be (?!reached|completed|processed|parsed|resolved|established|loaded)\w+ed\b",
    r"\bonly\b|\b(?:do not|don't|never) (?:use|run|call|edit)|\buse (?:\S+ ){1,4}instead",
    r"\b(?:you|we|agents?) (?:can(?:not|'t)|do not|don't) (?!have|see|find|know|reach|connect)",
    r"\bwithout (?:an? )?(?:where|filter|limit)|\bplease use\b",
    r"\bcan(?: ?not|'t) (?:perform|use|combine|specify)\b",
)
_WEAKLY_TRANSIENT = _any(r"time.?out|\bretry|\bnetwork\b")

# The first that matches decides. What must never teach comes before what teaches at once.
_IN_ORDER = (
    (Cause.CANCELLED, _CANCELLED),
    (Cause.TRANSIENT, _TRANSIENT),
    (Cause.STATE, _STATE),
    (Cause.NO_PROGRAM, _NO_PROGRAM),
    (Cause.TRANSIENT, _PERHAPS_TRANSIENT),
    (Cause.STATE, _PERHAPS_STATE),
    (Cause.OVER_LIMIT, _OVER_LIMIT),
    (Cause.DENIED, _DENIED),
    (Cause.SYNTAX, _SYNTAX),
    (Cause.STATE, _MISSING),
    (Cause.INVALID, _INVALID),
    (Cause.TRANSIENT, _WEAKLY_TRANSIENT),
    (Cause.RULED_OUT, _RULED_OUT),
)


@lru_cache(maxsize=4096)
def cause_in(lines: tuple[str, ...]) -> tuple[Cause, int]:
    """The cause, and the line that shows it. Lines are in lower case."""
    text = "\n".join(lines).replace("_", " ")
    passed_over = (_PERHAPS_TRANSIENT, _PERHAPS_STATE) if _PLAINLY_DENIED.search(text) else ()
    for cause, wording in _IN_ORDER:
        if wording not in passed_over and (found := wording.search(text)):
            return cause, text.count("\n", 0, found.end() - 1)
    return Cause.UNEXPLAINED if lines else Cause.SILENT, 0
