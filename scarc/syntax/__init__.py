"""`.scar` text to a tree with spans, and back. Parsing never fails: it returns the errors."""
