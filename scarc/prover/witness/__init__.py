"""Guesses calls and values. A guess counts only once the evaluator has run it."""
