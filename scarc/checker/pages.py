"""The page of each diagnostic."""

from pathlib import Path


def diagnostic_pages() -> dict[str, str]:
    """Markdown, by code."""
    text = Path(__file__).with_name("diagnostics.md").read_text(encoding="utf-8")
    sections = (section.partition("\n") for section in text.split("\n## ")[1:])
    return {code: body.strip() for code, _, body in sections}
