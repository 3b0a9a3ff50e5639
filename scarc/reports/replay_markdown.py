"""A replay as a comment on a pull request."""

from scarc.reports.markdown import code, code_block, comment, row
from scarc.reports.replay import Replay
from scarc.terminal import counted

_MOST_ROWS = 50


def replay_markdown(result: Replay, objection: str = "") -> str:
    """`objection` says why the check fails."""
    parts = ["### scarc replay", *([f"**{objection}**"] if objection else [])]
    parts += [result.headline(), *result.notes()]
    if fired := result.fired():
        head = row("Rule", "Mode", "Failures", "Successes", "Others", "Undecided")
        rows = [
            row(code(rule.name), rule.mode, *(f"{count:,}" for count in tally.columns()))
            for rule, tally in fired[:_MOST_ROWS]
        ]
        parts.append("\n".join([head, row("---", "---", *["--:"] * 4), *rows]))
    if len(fired) > _MOST_ROWS:
        parts.append(f"{counted(len(fired) - _MOST_ROWS, 'more rule')} matched.")
    if idle := result.idle():
        parts.append(f"{counted(len(idle), 'rule')} matched no call.")
    for rule, tally in fired:
        verb, lines = tally.good_work(rule)
        if lines:
            parts.append(f"{code(rule.name)} {verb} calls that worked:\n\n{code_block(lines)}")
        if tally.undecided:
            parts.append(f"{code(rule.name)}: {tally.doubt(code)}")
    return comment(parts)
