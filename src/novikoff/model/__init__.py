"""A trained model: its columns, its scorer and its decision. It knows nothing of training."""
