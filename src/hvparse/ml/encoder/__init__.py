"""A pretrained transformer encoder: fine-tuned in PyTorch, and run on ONNX Runtime.

`pieces` and `runtime` need the extra `onnx`; the other modules need the extra `encoder`.
"""
