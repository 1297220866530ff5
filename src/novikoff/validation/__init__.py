"""Testing a model on rows that it did not train on: holdouts, folds and metrics."""
