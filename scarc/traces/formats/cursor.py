"""The tool events of Cursor's `--output-format stream-json`. Its other lines are Claude Code's."""

from scarc.rules.values import Json
from scarc.traces.decoding import first, objects_at, text_at, time_of
from scarc.traces.log import Log, Record
from scarc.traces.outcome import Ending, exit_code, exit_outcome, outcome_of, refusal
from scarc.traces.unfinished import CANCELLED

NAME = "Cursor"
KEYS = ("tool_call",)
_SUFFIX = "ToolCall"
# Beside these, a shell's arguments hold Cursor's own analysis of the command.
_SHELL_ARGUMENTS = ("command", "workingDirectory", "timeout", "description")


def read(event: Record, log: Log) -> bool:
    holder, ledger = event["tool_call"], log.ledger
    if event.get("type") != "tool_call" or not isinstance(holder, dict):
        return False
    key = next((key for key in holder if key.endswith(_SUFFIX) or key == "function"), None)
    if key is None or event.get("subtype") not in ("started", "completed"):
        return False
    call, call_id = holder[key], text_at(event, "call_id") or text_at(holder, "toolCallId")
    ledger.session = text_at(event, "session_id") or ledger.session
    ledger.time = time_of(event.get("timestamp_ms"))
    if not ledger.awaits(call_id):
        ledger.ask(call_id, *_tool_and_arguments(key, call), "unique" if call_id else "counted")
    if isinstance(result := first(call, "result"), dict):
        word = next((word for word in result if isinstance(result[word], dict)), "")
        body = _plain(result[word]) if word else result
        ledger.answer(call_id, _outcome(word, body), body)
    log.formats.add(NAME)
    return True


def _tool_and_arguments(key: str, call: Json) -> tuple[Json, Json]:
    """Tools are named as Cursor's hooks name them: Shell, Read, and an MCP tool's bare name."""
    args = first(call, "args")
    if key == "function":
        return first(call, "name"), first(call, "arguments")
    if key == "mcpToolCall":
        return first(args, "toolName", "name"), first(args, "args", "arguments")
    if isinstance(args, dict):
        kept = _SHELL_ARGUMENTS if key == "shellToolCall" else args.keys() - {"toolCallId"}
        args = {name: value for name, value in args.items() if name in kept}
    return key[:1].upper() + key[1:].removesuffix(_SUFFIX), args


def _plain(body: Record) -> Record:
    """An MCP result's text is one level deeper than in MCP itself."""
    blocks = objects_at(body, "content")
    if not any(isinstance(block.get("text"), dict) for block in blocks):
        return body
    return body | {"content": [{"text": text_at(block.get("text"), "text")} for block in blocks]}


def _outcome(word: str, body: Record) -> Ending:
    if body.get("aborted") is True:
        return "failure", CANCELLED
    output = text_at(body, "interleavedOutput") or text_at(body, "stdout") + text_at(body, "stderr")
    if (code := exit_code(body.get("exitCode"))) is not None and (code or word == "success"):
        return exit_outcome(code, output)
    if word in ("success", ""):
        return outcome_of(body, None if "isError" in body or not word else False)
    said = text_at(body, "error", "errorMessage", "modelVisibleError", "reason", "message")
    outcome = outcome_of(said or output or word, failed=True)
    is_refused = word == "rejected" or word.lower().endswith("permissiondenied")
    return refusal(outcome) if is_refused else outcome
