"""Feeding rows that are in memory to the loops. Nothing here decides when to stop."""
