"""A run, step by step, in a browser. Python supplies every number and word, and the page only draws them."""
