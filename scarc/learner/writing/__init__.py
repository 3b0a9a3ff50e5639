"""Gives a learned condition its name, reason, advice and examples."""
