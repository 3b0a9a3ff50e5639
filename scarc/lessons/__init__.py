"""What a project has learned or been asked for, and nobody has reviewed yet."""
