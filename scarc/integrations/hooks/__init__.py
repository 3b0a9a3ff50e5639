"""Hooks for coding agents. A host starts one for every tool call, so each import here counts."""
