import click


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # some editors add it
def command() -> None:
    """Run the language server, on standard input and output.

    An editor starts it: docs/editor.md has the set-up for VS Code and Neovim.
    """
    from scarc_lsp.main import serve

    serve()
