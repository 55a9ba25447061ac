"""A pretrained encoder as one more scorer: fine-tuned in PyTorch, and run on ONNX Runtime."""
