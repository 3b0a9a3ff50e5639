"""The language server for `.scar` files."""
