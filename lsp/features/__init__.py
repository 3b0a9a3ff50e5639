"""What an editor can ask about a file. Places are offsets: nothing here knows the protocol."""
