"""What every layer uses: errors, settings, arrays, text, threads and writing files whole."""
