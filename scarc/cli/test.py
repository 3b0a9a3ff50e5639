import json
import os

import click

from scarc.cli.calls import call_argument, call_of, tool_option
from scarc.cli.options import context_option
from scarc.cli.output import say, show
from scarc.integrations.hooks.cache import rules_for
from scarc.integrations.hooks.event import Event
from scarc.integrations.hooks.gate import gate_for
from scarc.integrations.hooks.installed import options_here
from scarc.rules.call import Request
from scarc.rules.values import Json
from scarc.rules.views.shell.arguments import script_in
from scarc.rules.views.shell.reader import read_script, read_words

_SHOWN_FIELDS = ("program", "flags", "operands", "reads", "writes", "via")


@click.command()
@call_argument
@tool_option
@context_option
def command(text: str, tool: str | None, context: dict[str, str]) -> None:
    """Show what this project's hook would say to a call, as the first of its session.

    COMMAND is a shell command, in quotes. It is only read, never run. Exits 1 if it is stopped.
    """
    call = call_of(text, tool)
    tool, args = ("Bash", {"command": call}) if isinstance(call, str) else call[:2]
    options = options_here()
    event = Event(json.dumps({"tool_name": tool, "tool_input": args, "cwd": os.getcwd()}).encode())
    request = event.request(options.context | context, options.bundles[0])
    rules = rules_for("", request.tool, options)
    if rules.notice:
        say(rules.notice)
    verdict = gate_for(rules).check(*request[:3], run="test")
    stopped = "ask" if verdict.ask else "block"
    word = stopped if verdict.blocked else "warn" if verdict.warned else "allow"
    names = ", ".join(filter(None, [verdict.rule, *verdict.warned]))
    show(f"{word}: {names}" if names else word, bold=True)
    if verdict.message:
        show(verdict.message)
    if verdict.shadowed:
        show(f"Shadow rules that match: {', '.join(verdict.shadowed)}")
    _show_reading(request)
    raise SystemExit(1 if verdict.blocked else 0)


def _show_reading(request: Request) -> None:
    show(f"\nRead as {request.tool} {_text(request.args)}")
    script = script_in(request.tool, request.args)
    if script is None:
        return
    for one in read_words(script) if isinstance(script, list) else read_script(script):
        fields = ((name, one.get(name)) for name in _SHOWN_FIELDS)
        show("  " + "  ".join(f"{name} {_text(value)}" for name, value in fields if value))


def _text(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False, default=lambda _: "(not known before it runs)")
