"""Rewrites a library into fewer rules that block the same calls."""
