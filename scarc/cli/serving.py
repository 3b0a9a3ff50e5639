"""What `proxy` and `serve` share."""

import logging
import re

import click

from scarc.cli.options import PATH, record_file
from scarc.cli.output import say

record_option = click.option(
    "--record", type=PATH, callback=record_file, help="Add each call and its outcome to this file."
)
history_option = click.option(
    "--history",
    metavar="FILE|URL",
    help="Keep runs in this file, or at this redis:// URL. Default: in memory.",
)


def listen_address(
    ctx: click.Context, option: click.Parameter, text: str | None
) -> tuple[str, int] | None:
    if text is None:
        return None
    host, _, port = text.rpartition(":")
    if not re.fullmatch("[0-9]{1,5}", port) or int(port) > 65535:
        raise click.BadParameter("expected PORT or HOST:PORT")
    return host.strip("[]") or "127.0.0.1", int(port)


def log_as(command: str) -> None:
    """One line for each event, a library's too, and no traceback."""

    class Say(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say(f"scarc {command}: {record.getMessage()}")

    logging.basicConfig(handlers=[Say()])
    logging.getLogger("scarc").setLevel(logging.INFO)
