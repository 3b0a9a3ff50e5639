"""Puts a gate between an agent and its tools: frameworks, an MCP proxy, and hooks."""
