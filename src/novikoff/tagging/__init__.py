"""Tagging sequences with the structured perceptron. `loops.tagging` has the rule."""
