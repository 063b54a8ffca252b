"""From pixels to raw boxes, on OpenVINO, ONNX Runtime or PyTorch."""
