"""Users' text, made safe to show."""


def printable(text: str) -> str:
    """Spells out control characters, so that no escape code reaches a terminal. Keeps lines."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
