"""The hot loops. `rule` is the textbook; the rest finds its rows and keeps its books."""
