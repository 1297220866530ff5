"""Model files and their migrations, checkpoints and ONNX."""
