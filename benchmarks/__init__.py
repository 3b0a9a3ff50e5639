"""Each module measures one part of scarc and prints its section of docs/figures.md."""
