"""Bytes to batches of cells: `source` opens a file, `formats` parses it, and `survey` settles its columns."""
