"""A library of any size as `.scar` text, in the shapes that learned and written rules have."""

import random

HEAD = """\
Tool pay.send { amount: number, to: string, currency?: "EUR" | "USD" }

let @sh = shell(command)
"""

# Each is a condition with its tools, a call that it blocks, and a call that it allows.
_SHAPES = (
    (
        'when (@sh.program == "{word}")\n    block (Bash, @sh.flags[*] in ["--{other}", "-f"])',
        '{{"command": "cd app && {word} --{other} main"}}',
        '{{"command": "{word} status"}}',
    ),
    (
        'when (database == "{word}" or database == "{other}")\n'
        '    block (db{tool}.execute, query matches r"(?i)drop\\s+table\\s+{word}")',
        '{{"database": "{word}", "query": "DROP TABLE {word}"}}',
        '{{"database": "staging", "query": "DROP TABLE {word}"}}',
    ),
    (
        'block (files{tool}.write, path(file) under "/srv/{word}")',
        '{{"file": "/tmp/../srv/{word}/{other}.conf"}}',
        '{{"file": "notes/{other}.md"}}',
    ),
    (
        'when (to == "{word}")\n    block (pay.send, amount > {amount})',
        '{{"to": "{word}", "amount": {amount}1}}',
        '{{"to": "{word}", "amount": {amount}}}',
    ),
    (
        'block (web{tool}.fetch, url(address).host == "{word}.example")',
        '{{"address": "https://{word}.example/{other}"}}',
        '{{"address": "https://{other}.example/{word}"}}',
    ),
)


def library_text(rules: int, seed: int = 0) -> str:
    """Every rule has a comment, a reason and two examples, and no two are alike."""
    chance = random.Random(seed)
    declarations = [HEAD]
    for number in range(rules):
        word, other = ("".join(chance.choices("bcdfghjklmnpqrstvwxz", k=7)) for _ in range(2))
        values = {"word": word, "other": other, "tool": number % 7, "amount": 100 + number}
        condition, blocked, allowed = (part.format(**values) for part in chance.choice(_SHAPES))
        declarations.append(
            f"// Seen in {chance.randint(2, 40)} failures.\n"
            f"Constraint rule_{number} {{\n    {condition}\n    risk L{chance.randint(0, 3)}\n"
            f'    reason "It failed on {word}."\n'
            f"    expect block {blocked}\n    expect allow {allowed}\n}}\n"
        )
    return "\n".join(declarations)
