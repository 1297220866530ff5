"""Rows of numbers and linear models: checking, scaling, scoring, and feeding the rule."""
