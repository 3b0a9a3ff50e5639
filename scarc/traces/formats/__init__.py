"""One small reader for each format. Each record is offered to them in this order."""

from scarc.traces.formats import (
    anthropic,
    atif,
    claude_code,
    codex,
    flat,
    langchain,
    langsmith,
    mcp,
    openai_chat,
    openai_responses,
    otel,
    pydantic_ai,
)

READERS = [
    (module.KEYS, module.read)
    for module in (
        flat,
        mcp,
        claude_code,
        codex,
        atif,
        langsmith,
        otel,
        langchain,
        openai_responses,
        anthropic,
        openai_chat,
        pydantic_ai,
    )
]
