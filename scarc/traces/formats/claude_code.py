"""Claude Code's session files and `stream-json` output: Anthropic's messages, with a header."""

from scarc.traces.decoding import text_at, time_of
from scarc.traces.formats.anthropic import read_blocks
from scarc.traces.log import Log, Record

NAME = "Claude Code"
KEYS = ("sessionId", "session_id", "message", "leafUuid", "snapshot")
# `progress` and `stream_event` repeat what a subagent's file or a later line holds in full.
_WITHOUT_CALLS = (
    "system result summary progress stream_event queue-operation file-history-snapshot".split()
)


def read(record: Record, log: Log) -> bool:
    kind, ledger = record.get("type"), log.ledger
    has_message = kind in ("user", "assistant") and isinstance(record.get("message"), dict)
    if not has_message and (kind not in _WITHOUT_CALLS or record.keys() <= {"type", "message"}):
        return False
    session = text_at(record, "sessionId", "session_id")
    if session and session != ledger.session:
        ledger.session, ledger.context = session, None
    ledger.set_cwd(record.get("cwd"))
    if has_message:
        ledger.time = time_of(record.get("timestamp"))
        read_blocks(record["message"], ledger, from_host=True)
    log.formats.add(NAME)
    return True
