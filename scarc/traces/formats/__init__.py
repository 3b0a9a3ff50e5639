"""One small reader for each format. Each record is offered to them in this order."""

from scarc.traces.formats import (
    anthropic,
    atif,
    bedrock,
    claude_code,
    codex,
    copilot_cli,
    cursor,
    flat,
    gemini_api,
    gemini_cli,
    inspect_ai,
    langchain,
    langfuse,
    langsmith,
    mcp,
    openai_chat,
    openai_responses,
    opencode,
    openhands,
    otel,
    pydantic_ai,
    vercel_ai,
)

READERS = [
    (module.KEYS, module.read)
    for module in (
        flat,
        mcp,
        claude_code,
        codex,
        cursor,
        copilot_cli,
        gemini_cli,
        opencode,
        openhands,
        inspect_ai,
        atif,
        langsmith,
        langfuse,
        otel,
        langchain,
        openai_responses,
        anthropic,
        bedrock,
        vercel_ai,
        gemini_api,
        openai_chat,
        pydantic_ai,
    )
]
# Their ids name one call, in whichever of their files it is.
HOSTS = frozenset(
    module.NAME for module in (claude_code, codex, copilot_cli, cursor, gemini_cli, opencode)
)
