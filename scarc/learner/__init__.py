"""From failed calls to rules: triage, candidate tests, tree search and the report."""
