"""Writing a model for use without this library."""
