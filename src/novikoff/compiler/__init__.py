"""Turning the loops into machine code, keeping that code, and running it. `running.Loop` is the entry point."""
