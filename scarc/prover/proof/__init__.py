"""All that a proof trusts. Nothing here guesses."""
