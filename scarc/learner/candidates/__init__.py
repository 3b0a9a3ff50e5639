"""The tests that a rule for one failure could be made of, each with its cost in bits."""
