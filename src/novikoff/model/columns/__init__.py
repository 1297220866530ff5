"""From the cells of a table, a stream or a sentence to features."""
