"""What a tool's result says about how its call ended."""

import json
import re

from scarc.rules.call import Call, Status
from scarc.rules.values import Json
from scarc.traces.flat import shortened
from scarc.traces.unfinished import CANCELLED

Ending = tuple[Status, str]

PERSON = "person"
MEDIA_BLOCKS = ("image", "input_image", "image_url", "audio")
MCP_REPR_STARTS = ("meta=", "_meta=", "content=[", "CallToolResult(")
_BLOCKED = "Blocked by scarc"
_HEAD = 1000
_ESCAPE_CODE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b]*+(?:\x07|\x1b\\)|\([A-Z])")
_ERROR_TAG = re.compile(r"</?tool_use_error>")

# Hosts' own words, which come first in a result. A program's "Permission denied" is a failure:
# whether the call was at fault is for the learner to weigh.
_INTERRUPTED = re.compile(
    r"(?:Error: |Exit code \d+\s+|Wall time: [^\n]*\n)?\[?(?:Request interrupted by user"
    r"|Cancell?ed(?:: parallel tool call| before it finished)|Sibling tool call errored"
    r"|The user doesn't want to take this action right now|Interrupted by user|Operation Cancelled"
    r"|aborted(?: by user|$)|user cancelled MCP|Tool call \S+ with id \S+ was cancelled"
    r"|Tool (?:call|execution|use) (?:was )?(?:cancell?ed|interrupted|aborted|skipped)"
    r"|Tool call (?:did not complete|not completed|result not in this copy)"
    r"|Streaming fallback - tool execution discarded|Tool permission request failed"
    r"|(?:asyncio\.)?CancelledError|KeyboardInterrupt|[\w.]{0,30}(?:Graph|Node)Interrupt\b"
    r"|Command was cancelled by user"
    r"|AbortError|MCP error -32800|Request cancell?ed\.?$)"
)
_BY_PERSON = (
    r"(?:The user doesn't want to proceed with this tool use"
    r"|(?:The u|U|u)ser (?:denied|rejected|declined) (?:the |this |MCP )?(?:tool|op|perm|command)"
    r"|(?:(?:Script failed|exec_command failed|execution error)[\s\S]{1,600}?)?"
    r"(?:Rejected\(\\?\")?(?:exec command |patch )?rejected by user"
    r"|\[Operation Cancelled\] Reason: User (?:denied|did not allow)"
    r"|Tool execution was not approved|The tool call was denied|This tool call is rejected)"
)
_BY_POLICY = (
    r"(?:Claude requested permissions to "
    r"|This (?:Bash )?command (?:requires approval|contains mult)"
    r"|Permission (?:to use [\s\S]{1,900}?|for this [a-z ]{1,10}) (?:was|has been) (?:auto-)?denied"
    r"|[^\n]{1,300}? was blocked\. For security, Claude Code |Hook PreToolUse:\S+ denied"
    r"|PreToolUse:\S+ hook (?:blocking )?error|(?:Command|Tool call) blocked by PreToolUse hook"
    r"|(?:exec command|patch) rejected:"
    r"|(?:(?:Script failed|exec_command failed|execution error)[\s\S]{1,600}?)?Rejected\(\\?\""
    r"|Tool execution (?:denied by policy|blocked)"
    r"|The user has specified a rule which prevents"
    r"|Tool execution for [^\n]{1,200} denied by policy"
    r"|File is in a directory that is denied by)"
)
_REFUSED = re.compile(rf"(?:Error: )?(?:(?P<person>{_BY_PERSON})|{_BY_POLICY})")
# Read only in what a host puts before a command's output, or after it on a line of its own.
_EXIT_CODE = re.compile(
    r"(?:(?:Chunk ID|Wall time|Command): [^\n]*+\n)*+"
    r"(?:Process exited with code|Exit code:?|<returncode>) ?(-?\d{1,10})",
    re.IGNORECASE,
)
_FINAL_EXIT_CODE = re.compile(
    r"(?:^|\n)\[?(?:(?:The c|C)ommand (?:finished|completed|failed|exited) with (?:exit )?code"
    r"|Exit [cC]ode:) (-?\d{1,10})\.?\]?\s*+\Z"
)
# Codex's timings and sizes differ on every call, and would hide that two errors are the same.
_CODEX_HEADER = re.compile(
    r"(?:(?:Chunk ID|Wall time|Original token count|Total output lines): [^\n]*+\n"
    r"|(?:Process exited with code|Exit code:) (-?\d++)\n){2,8}Output:\n?"
)
_STILL_RUNNING = re.compile(r"(?:(?:Chunk ID|Wall time): [^\n]*+\n)++Process running with session")
_FAILURE_ENDINGS = (
    "Fix the errors and try again.",
    "Please fix your mistakes.",
    "[error] tool reported failure",
)
_FAILURE = re.compile(
    r"<tool_use_error>|\[(?i:error)\]|Traceback \(most recent call last\)|MCP error -?\d"
    r"|(?:❌ ?)?(?:(?!(?i:no|standard|std|mean|absolute|relative|last) )[A-Za-z]{1,20} )?"
    r"(?i:error|exception|fatal|failed|failure)(?: \(?\d{3,5}\)?(?: \(\w+\))?)?(?::(?! ?(?:0|None"
    r"|null|false)(?:[\s,]|$))|!| - )"
    r"|(?:Error|Failed) (?!(?:handl|logg|report|track)ing)(?:[a-z]+ing|in|while|from|to|occurred)\b"
    r"|An (?:unexpected )?error occurred"
    r"|\(?(?:[\w.]{1,80}(?:Error|Exception|Denied)|[\w.]{1,40}\.errors\.\w+)[:()]"
    r"|(?i:permission|access) denied|(?:Unauthorized|Forbidden)\b|(?:Command|Script) failed"
    r"|Unknown tool|\d+ validation errors? for |apply_patch verification failed|execution error"
    r"|failed to parse function arguments|unsupported call:|[\w/]{0,20}sh: [^\n]{1,200}not found"
    # Database clients say where in a script the error is, and echo the statements before it.
    r"|(?:(?:[A-Z][A-Z\d ]*+|psql:[^\n]*?(?:NOTICE|WARNING): [^\n]*+)\n)*+"
    r"(?:psql|pg_\w+):(?:[^\n]{1,300}?:\d+:)? (?:ERROR|FATAL|error):"
    r"|ERROR \d+ \(\w+\) at line \d|(?:Parse|Runtime) error near line \d"
)


def outcome_of(result: Json, failed: bool | None = None) -> Ending:
    """`failed` is the log's own word. Where it has none, the result itself is read."""
    text = text_of_result(result)
    if failed is False and not text.startswith(_BLOCKED):
        return "ok", ""
    if not failed:
        head = _plain(text[:_HEAD])
        if _STILL_RUNNING.match(head):
            return "unknown", ""
        reported = _reported_failure(result if isinstance(result, dict) else _as_object(text))
        if not (_says_failure(head, text) if reported is None else reported):
            return "ok", ""
        text = reported or text
    error = error_text(text)
    if _BLOCKED in error.partition("\n")[0]:
        return "blocked", error
    return "refused" if _REFUSED.match(error) else "failure", error


def exit_code(value: Json) -> int | None:
    """Exporters and data frames turn 1 into "1" or 1.0."""
    if type(value) is int:
        return value
    spelled = type(value) in (str, float) and re.fullmatch(r"(-?[0-9]{1,10})(?:\.0)?", str(value))
    return int(spelled[1]) if spelled else None


def exit_outcome(code: int, output: str) -> Ending:
    """A command that exits with 0 worked, whatever it prints."""
    return outcome_of(f"Exit code {code}\n{output}", failed=True) if code else ("ok", "")


def cancellation(outcome: Ending) -> Ending:
    """For a result that the log marks as cancelled, which some hosts say of a refusal too."""
    if outcome[0] != "failure" or _INTERRUPTED.match(outcome[1]):
        return outcome
    return "failure", f"{CANCELLED}: {outcome[1]}"


def refusal(outcome: Ending) -> Ending:
    """For a result that the log marks as denied, which is also how hosts mark a gate's block."""
    return outcome if outcome[0] == "blocked" else ("refused", outcome[1])


def refuser(outcome: Ending, was_asked: bool = False) -> str:
    """`Call.by`. The host's words outweigh its mark: a prompt that nobody saw is marked too."""
    if outcome[0] != "refused":
        return ""
    worded = _REFUSED.match(outcome[1])
    return PERSON if (worded["person"] if worded else was_asked) else ""


def interrupted(call: Call) -> bool:
    """The call was stopped from outside, by a person or by a failure beside it, and not judged."""
    return not call.by and bool(_INTERRUPTED.match(call.error))


def error_text(text: str) -> str:
    text = _ERROR_TAG.sub("", _plain(text))
    if (header := _CODEX_HEADER.match(text)) and header[1]:
        text = f"Exit code {header[1]}\n{text[header.end() :]}"
    return shortened(text.strip())


def text_of_result(result: Json) -> str:
    """Results are text, lists of content blocks, or any JSON."""
    if isinstance(result, str):
        return result
    if isinstance(result, list):
        return "\n".join(map(text_of_result, result))
    if isinstance(result, dict):
        if isinstance(result.get("text"), str) and ("type" in result or len(result) == 1):
            return str(result["text"])
        if result.get("type") in MEDIA_BLOCKS:
            return ""
    return "" if result is None else json.dumps(result, ensure_ascii=False)


def _plain(text: str) -> str:
    return (_ESCAPE_CODE.sub("", text) if "\x1b" in text else text).lstrip()


def _says_failure(head: str, text: str) -> bool:
    code = _EXIT_CODE.match(head) or _FINAL_EXIT_CODE.search(text[-80:])
    if code:
        return int(code[1]) != 0
    if head.startswith(_BLOCKED) or text.endswith(_FAILURE_ENDINGS):
        return True
    return bool(_FAILURE.match(head) or _REFUSED.match(head) or _INTERRUPTED.match(head))


def _as_object(text: str) -> Json:
    if not text.startswith(("{", *MCP_REPR_STARTS)):
        return None
    from scarc.traces.decoding import embedded_json, mcp_repr

    return embedded_json(text) if text.startswith("{") else mcp_repr(text)


def _reported_failure(result: Json) -> str | None:
    """The error in a structured result; "" if it reports success; None if it says neither."""
    if not isinstance(result, dict):
        return None
    verdict = _verdict_in(result)
    if verdict is None and isinstance(result.get("content"), list):  # an MCP result
        return outcome_of(result["content"])[1]
    if not verdict:
        return None if verdict is None else ""
    for key in ("error", "stderr", "message", "error_message", "content", "output", "stdout"):
        detail = result.get(key)
        if isinstance(detail, dict) and isinstance(detail.get("message"), str):
            return str(detail["message"]) or text_of_result(result)
        if isinstance(detail, str | list | dict) and (text := text_of_result(detail)) and detail:
            return text
    return text_of_result(result)


def _verdict_in(result: dict[str, Json]) -> bool | None:
    for holder in (result, result.get("metadata"), result.get("outcome")):
        if isinstance(holder, dict):
            for key in ("exit_code", "exitCode", "returncode", "return_code"):
                if key in holder and (code := exit_code(holder[key])) is not None:
                    return bool(code)
    if result.get("isError") is True or result.get("is_error") is True:
        return True
    for key in ("success", "ok"):
        if isinstance(result.get(key), bool):
            return not result[key]
    # A record that a tool fetched may have a status or an error of its own; it has an id too.
    if "id" in result:
        return None
    if isinstance(result.get("error"), str | dict | bool) and result["error"]:
        return True
    return True if result.get("status") in ("error", "ERROR") else None
