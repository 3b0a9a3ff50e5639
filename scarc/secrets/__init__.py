"""Finds passwords, tokens and keys in values and text, and replaces them."""
