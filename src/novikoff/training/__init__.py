"""Feeding the update rule, and deciding when to stop."""
