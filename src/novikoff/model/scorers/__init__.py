"""The ways in which a model turns features into scores, one to a module. `base.SCORERS` lists them."""
