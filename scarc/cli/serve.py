import os
from contextlib import closing
from importlib.util import find_spec
from ipaddress import ip_address
from pathlib import Path

import click

from scarc.cli.options import PATH, context_option, trust_option
from scarc.cli.serving import history_option, listen_address, log_as, record_option
from scarc.errors import InputError
from scarc.gate.gate import Gate
from scarc.integrations.serve.methods import Methods
from scarc.integrations.serve.stdio import serve_stdio
from scarc.rules.values import Json
from scarc.trust.locations import DEFAULT_BUNDLE

_TOKEN = "SCARC_SERVE_TOKEN"


@click.command()
@click.option(
    "--bundle",
    metavar="FILE|URL",
    default=str(DEFAULT_BUNDLE),
    show_default=True,
    help="The signed rules: a file, or an HTTPS URL.",
)
@trust_option
@click.option("--baseline", type=PATH, help="An earlier bundle whose high-risk rules must hold.")
@record_option
@click.option("--record-results", is_flag=True, help="Also record what each tool returned.")
@history_option
@context_option
@click.option(
    "--listen",
    metavar="[HOST:]PORT",
    callback=listen_address,
    help=f"Serve HTTP, on 127.0.0.1 unless HOST is given. Beyond loopback it needs ${_TOKEN}.",
)
def command(
    bundle: str,
    trust: Path | None,
    baseline: Path | None,
    record: Path | None,
    record_results: bool,
    history: str | None,
    context: dict[str, Json],
    listen: tuple[str, int] | None,
) -> None:
    """Be the gate for a program in any language, over JSON-RPC 2.0.

    It takes a message a line on standard input, or HTTP with --listen. The main methods are
    begin, finish, check and digest. It follows new generations of the bundle.
    """
    token = os.environ.get(_TOKEN, "").strip()
    if record_results and not record:
        raise click.UsageError("--record-results needs --record")
    if listen and not token and not _is_loopback(listen[0]):
        raise click.UsageError(f"other machines can reach {listen[0]}, so set ${_TOKEN}")
    if listen and not all(map(find_spec, ["starlette", "uvicorn"])):
        raise InputError('--listen needs an extra; in a clone of scarc: pip install ".[serve]"')
    log_as("serve")
    gate = Gate.load(
        bundle,
        trust,
        baseline,
        record,
        remember=True,
        history=history,
        record_results=record_results,
    )
    with closing(Methods(gate.watch(), context)) as methods:
        if listen:
            from scarc.integrations.serve.http import serve_http

            serve_http(methods, listen, token)
        else:
            serve_stdio(methods)


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
