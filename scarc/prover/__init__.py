"""Rules in; proved, refuted or unknown out. The only package that imports z3."""
