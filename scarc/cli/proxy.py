import os
import re
from importlib.util import find_spec
from pathlib import Path
from string import Template

import click

from scarc.cli.options import bundle_option, context_option, trust_option
from scarc.cli.serving import history_option, listen_address, log_as, record_option
from scarc.errors import InputError
from scarc.gate.gate import Gate
from scarc.rules.values import Json


def _url(ctx: click.Context, option: click.Parameter, text: str | None) -> str | None:
    if text is None:
        return None
    from ada_url import check_url

    if not (text.startswith(("http://", "https://")) and check_url(text)):
        raise click.BadParameter("expected an http:// or https:// URL")
    return text


def _headers(ctx: click.Context, option: click.Parameter, lines: tuple[str, ...]) -> dict[str, str]:
    """No message quotes a value, which is likely a secret."""
    headers = {}
    for line in lines:
        try:
            found = re.fullmatch(r"([\w-]+):([ -~]*)", Template(line).substitute(os.environ), re.A)
        except KeyError as name:
            raise click.BadParameter(f"the environment has no {name}") from None
        except ValueError:
            raise click.BadParameter("write $$ for a dollar sign") from None
        if not found:
            raise click.BadParameter("expected 'NAME: VALUE', in printable ASCII")
        headers[found[1]] = found[2].strip()
    return headers


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("server", metavar="[-- COMMAND...]", nargs=-1)
@click.option("--url", callback=_url, help="A streamable HTTP server, in place of COMMAND.")
@bundle_option
@trust_option
@record_option
@history_option
@click.option("--run", default="", metavar="NAME", help="Put every call in this run.")
@context_option
@click.option(
    "--header",
    "headers",
    metavar="'NAME: VALUE'",
    multiple=True,
    callback=_headers,
    help="Send this header to --url. $VARIABLE is read from the environment.",
)
@click.option(
    "--listen",
    metavar="[HOST:]PORT",
    callback=listen_address,
    help="Serve HTTP in front of --url, on 127.0.0.1 unless HOST is given.",
)
@click.option(
    "--allow-host", "names", metavar="NAME", multiple=True, help="A name that --listen answers to."
)
def command(
    server: tuple[str, ...],
    url: str | None,
    bundle: Path,
    trust: Path | None,
    record: Path | None,
    history: str | None,
    run: str,
    context: dict[str, Json],
    headers: dict[str, str],
    listen: tuple[str, int] | None,
    names: tuple[str, ...],
) -> None:
    """Stand in front of an MCP server, and stop the tool calls that the bundle blocks.

    The client speaks to the proxy on standard input and output, or over HTTP with --listen.
    A new generation of the bundle counts from the next call.
    """
    if bool(server) == bool(url):
        raise click.UsageError("give the server either as -- COMMAND... or as --url URL")
    if not url and (listen or headers):
        raise click.UsageError("--listen and --header need --url")
    if names and not listen:
        raise click.UsageError("--allow-host needs --listen")
    if run and listen:
        raise click.UsageError("with --listen, each client has a run of its own: leave out --run")
    if url and not all(map(find_spec, ["httpx2", "starlette", "uvicorn"])):
        raise InputError('--url needs an extra; in a clone of scarc, run: pip install ".[mcp]"')
    gate = Gate.load(bundle, trust, record=record, remember=True, history=history)

    from scarc.integrations.proxy.screen import Screen
    from scarc.integrations.proxy.stdio import serve_stdio

    log_as("proxy")
    screen = Screen(gate, bundle, context)
    # A client starts a proxy for each server, so each route loads only what it needs.
    if not url:
        from scarc.integrations.proxy.program import program

        serve_stdio(screen, lambda _: program(server), run)
    elif not listen:
        from scarc.integrations.proxy.remote import remote

        serve_stdio(screen, lambda catalogue: remote(url, headers, catalogue), run)
    else:
        from scarc.integrations.proxy.listener import serve_http

        serve_http(screen, url, headers, listen, names)
