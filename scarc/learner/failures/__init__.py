"""Reads errors, finds their causes and groups the failures."""
