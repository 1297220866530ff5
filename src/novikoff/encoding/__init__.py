"""Cells to features."""
