"""Keys, signed bundles, revocations, and what a gate remembers of them."""
