"""The kinds of column, one to a module. `base.KINDS` lists them."""
