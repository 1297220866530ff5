"""What training needs to go on, as its own part of a model's file."""
