"""Training: `fitting` starts a run, `stopping` ends it, `sources` holds the rows and `variants` the algorithms."""
