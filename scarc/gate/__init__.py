"""Decides, before each tool call, whether a rule blocks it."""
