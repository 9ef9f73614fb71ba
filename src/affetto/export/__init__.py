"""A voice as one ONNX graph."""
