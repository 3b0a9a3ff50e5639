"""Finds the conditions that explain failures and block no success."""
