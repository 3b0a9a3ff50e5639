"""The command group: finds each command's module, and turns errors into messages."""

import os
from importlib import import_module
from typing import Any

import click

from scarc import __version__
from scarc.cli.output import note_project_above, say
from scarc.errors import RuleError, ScarcError

# Command NAME is `command` in scarc/cli/NAME.py. Summaries are here so that --help imports none.
COMMANDS = {
    "Learn rules": {
        "init": "Set up starter rules, a key, a bundle and a host's hook.",
        "review": "Go through the lessons that are waiting, and sign.",
        "propose": "Suggest a rule against one call. An agent may run this.",
        "compile": "Learn rules from the failures in traces.",
        "never": "Make a rule from one call that should not have run.",
        "traces": "Print the calls in traces, as scarc reads them.",
        "replay": "Show what rules would have done to recorded calls.",
        "stats": "Show which rules fired, from a gate's records.",
    },
    "Edit rules": {
        "check": "Find mistakes, failing examples, and dead or redundant rules.",
        "fmt": "Lay rules out in the one style.",
        "explain": "Print the page of a diagnostic.",
        "tools": "Print Tool declarations from traces or a tool list.",
        "consolidate": "Rewrite rules into fewer that block the same calls.",
        "diff": "Compare two libraries or bundles by meaning.",
        "lsp": "Run the language server.",
    },
    "Sign rules": {
        "keygen": "Make a signing key and trust it.",
        "trust": "Add, list or remove trusted keys.",
        "sign": "Write the next generation of the bundle.",
        "verify": "Check that a bundle is sound and trusted.",
        "inspect": "Show a bundle's rules, signers and history.",
        "revoke": "Take a rule out of the bundle.",
        "rollback": "Issue an earlier generation's rules again.",
        "purge": "Remove leaked text from the bundle and its history.",
    },
    "Enforce rules": {
        "hook": "Answer a coding agent's hook event, or install the hook.",
        "test": "Show what the hook would say to a call.",
        "allow": "Let the last blocked call through once.",
        "doctor": "Check the installed hooks, and say how to repair them.",
        "proxy": "Stand in front of an MCP server.",
        "serve": "Be the gate for a program in any language.",
        "cohort": "Run the multi-agent runtime and its experiments.",
    },
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in COMMANDS.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            from difflib import get_close_matches

            close = get_close_matches(cmd_name, self.list_commands(ctx), 1)
            if close and not ctx.resilient_parsing:
                ctx.fail(f"No such command {cmd_name!r}. Did you mean {close[0]!r}?")
            return None
        command: click.Command = import_module(f"scarc.cli.{cmd_name}").command
        command.name = cmd_name
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(11), text) for name, text in section.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ScarcError as error:
            say(str(error) if isinstance(error, RuleError) else f"error: {error}")
            if not os.path.exists("scars"):
                note_project_above()
            ctx.exit(error.exit_code)
        except BrokenPipeError:
            raise  # click ends quietly on this one
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            say(f"error: {place}{error.strerror or error}")
            ctx.exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="scarc")
def scarc() -> None:
    """Learn rules from an agent's failures, prove things about them, sign them and enforce them."""
