"""Reading logs into calls, recording calls, and keeping secrets out of both."""
