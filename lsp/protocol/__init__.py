"""The Language Server Protocol: its messages to calls of the features, and back."""
