"""The hot loops. `rule` is the textbook; the rest finds its rows, keeps its books and compiles it."""
