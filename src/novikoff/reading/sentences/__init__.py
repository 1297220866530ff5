"""Files of sentences, with or without tags."""
