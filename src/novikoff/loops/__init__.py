"""The hot loops. They are plain Python, which `runner.call` compiles with numba or runs as it is."""
