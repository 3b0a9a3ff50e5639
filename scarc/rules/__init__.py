"""The compiled form of a rule, and what it means. Imports nothing else of the project."""
