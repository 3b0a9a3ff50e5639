"""Pieces of the Markdown that hovers are made of."""

import re

_MARKUP = re.compile(r"[\\`*_\[\]<>&#|~!$]|(?<=:)/|^[-+=]")


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def plain(text: str) -> str:
    """Users' text, which must not become a link, an image or any other markup."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def code(line: str) -> str:
    return f"```scar\n{line}\n```"
