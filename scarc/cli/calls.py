"""A call as it is typed on the command line."""

from scarc.errors import InputError
from scarc.rules.arguments import read_arguments
from scarc.rules.call import Call
from scarc.rules.limits import LimitExceeded
from scarc.rules.values import Undecided


def call_of(tool: str, text: str) -> Call:
    """The call that `--tool TOOL JSON` gives."""
    try:
        args = read_arguments(text)
    except LimitExceeded as limit:
        raise InputError(str(limit)) from None
    if isinstance(args, Undecided) or not tool:
        raise InputError(args.why if isinstance(args, Undecided) else "--tool is empty")
    return Call(tool, args)
