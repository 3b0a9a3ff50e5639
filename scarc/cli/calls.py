"""A call as it is typed on the command line."""

import click

from scarc.errors import InputError
from scarc.rules.arguments import read_arguments
from scarc.rules.call import Call
from scarc.rules.limits import LimitExceeded
from scarc.rules.values import Undecided

call_argument = click.argument("text", metavar="COMMAND")
tool_option = click.option(
    "--tool", help="COMMAND is then this tool's arguments, as a JSON object."
)


def call_of(text: str, tool: str | None) -> Call | str:
    """The shell command, or the call that `--tool TOOL JSON` gives."""
    if not text.strip():
        raise InputError("COMMAND is empty")
    if tool is None:
        return text
    try:
        args = read_arguments(text)
    except LimitExceeded as limit:
        raise InputError(str(limit)) from None
    if isinstance(args, Undecided) or not tool:
        raise InputError(args.why if isinstance(args, Undecided) else "--tool is empty")
    return Call(tool, args)
