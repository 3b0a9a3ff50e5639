"""What rules did, or would have done, to recorded calls."""
