"""Names, imports, types and examples. Lowers the syntax tree to compiled rules."""
