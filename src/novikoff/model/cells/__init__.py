"""Cells as people write them: numbers, dates, gaps, categories and words, one at a time or by the column."""
