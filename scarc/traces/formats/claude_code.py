"""Claude Code's session files and `stream-json` output: Anthropic's messages, with a header."""

from functools import partial

from scarc.traces.decoding import first, text_at, time_of
from scarc.traces.formats.anthropic import read_blocks
from scarc.traces.ledger import Ledger
from scarc.traces.log import Log, Record
from scarc.traces.outcome import Ending, cancellation, outcome_of, refusal
from scarc.traces.unfinished import QUESTION, claude_unfinished

NAME = "Claude Code"
KEYS = ("sessionId", "session_id", "message", "leafUuid", "snapshot")
# `progress` and `stream_event` repeat what a subagent's file or a later line holds in full.
_WITHOUT_CALLS = (
    "system result summary progress stream_event queue-operation file-history-snapshot".split()
)
# Other kinds of denial, such as "interrupted", say that nobody got to judge the call.
_JUDGED = ("user-rejected", "permission-rule", "automode-blocked")


def read(record: Record, log: Log) -> bool:
    kind, ledger = record.get("type"), log.ledger
    has_message = kind in ("user", "assistant") and isinstance(record.get("message"), dict)
    if not has_message and (kind not in _WITHOUT_CALLS or record.keys() <= {"type", "message"}):
        return False
    if first(record.get("message"), "tool_calls"):
        return False  # another program's header, around an OpenAI message
    session = text_at(record, "sessionId", "session_id")
    if session and session != ledger.session:
        ledger.session, ledger.context = session, None
    ledger.set_cwd(record.get("cwd"))
    if has_message:
        ledger.time = time_of(record.get("timestamp"))
        read_blocks(record["message"], ledger, partial(_answer, record, ledger))
    log.formats.add(NAME)
    return True


def _answer(record: Record, ledger: Ledger, call_id: str, block: Record) -> None:
    structured = first(first(record, "mcpMeta", "tool_use_result"), "structuredContent")
    result = block.get("content", "") if structured is None else structured
    outcome = _outcome(block, record)
    # Where there is nobody to ask, Claude Code denies the call with the question itself.
    is_unseen = outcome[1].startswith(QUESTION)
    was_asked = record.get("toolDenialKind") == "user-rejected" and not is_unseen
    ledger.answer(call_id, outcome, result, was_asked)


def _outcome(result: Record, record: Record) -> Ending:
    """Every failure is marked, so a command that merely prints "error:" worked."""
    content, denial = result.get("content"), record.get("toolDenialKind")
    is_tagged = isinstance(content, str) and content.startswith("<tool_use_error>")
    outcome = outcome_of(content, bool(result.get("is_error")) or is_tagged)
    if outcome[0] == "ok" and not record.get("mcpMeta"):
        return claude_unfinished(first(record, "toolUseResult", "tool_use_result")) or outcome
    if not denial or outcome[0] == "ok":
        return outcome
    return refusal(outcome) if denial in _JUDGED else cancellation(("failure", outcome[1]))
