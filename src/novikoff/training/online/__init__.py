"""Learning from a live stream, one row at a time."""
