"""Bytes to batches of cells."""
