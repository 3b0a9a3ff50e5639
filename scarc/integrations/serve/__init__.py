"""`scarc serve`: a gate for any language, over JSON-RPC 2.0."""
