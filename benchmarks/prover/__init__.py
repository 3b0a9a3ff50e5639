"""The prover: soundness, unknown answers, consolidation and the growth of a library."""
