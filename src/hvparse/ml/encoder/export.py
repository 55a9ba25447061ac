"""From a PyTorch module to an ONNX graph, and from that to one with 8-bit weights."""

import io
import tempfile
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from hvparse.ml.encoder.pretrained import hushed


def exported(module: Any) -> bytes:
    """The module takes `pieces` [text, piece], with no padding."""
    device = next(module.parameters()).device
    graph = io.BytesIO()
    with hushed():
        torch.onnx.export(
            module.eval().cpu(),
            (torch.ones((2, 5), dtype=torch.int64),),
            graph,  # type: ignore[arg-type, unused-ignore]
            input_names=["pieces"],
            dynamic_axes={"pieces": {0: "texts", 1: "length"}},
            opset_version=17,
            dynamo=False,  # The newer exporter takes ten times as long.
        )
    module.to(device)
    return graph.getvalue()


def quantised(graph: bytes) -> bytes:
    """With weights of 7 bits in a byte: all 8 can overflow on processors without VNNI."""
    with tempfile.TemporaryDirectory() as folder, hushed():
        path = Path(folder, "quantised.onnx")
        model = onnx.load_from_string(graph)
        quantize_dynamic(
            model, path, weight_type=QuantType.QInt8, per_channel=True, reduce_range=True
        )
        return path.read_bytes()
