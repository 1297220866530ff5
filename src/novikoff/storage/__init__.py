"""Model files and their migrations, ONNX, and writing files whole."""
