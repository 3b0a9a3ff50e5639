"""The paper's sandbox with scripted agents, run through the real loop, gate, learner and signer."""
