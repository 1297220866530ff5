"""Cells to features. Files and data frames both become batches of cells, and go the same way from there."""
