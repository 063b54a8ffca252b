"""Runs a bundle's float32 ONNX graph with PyTorch, so a GPU needs neither the network's code nor Ultralytics."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
import torch
from google.protobuf.message import DecodeError
from torch import Tensor
from torch.nn import functional

from ricecount.errors import ModelError


def _conv(x: Tensor, weight: Tensor, bias: Tensor | None = None, **options: Any) -> Tensor:
    top, left, bottom, right = options["pads"]
    if (top, left) != (bottom, right):
        x, top, left = functional.pad(x, (left, right, top, bottom)), 0, 0
    return functional.conv2d(x, weight, bias, options["strides"], (top, left), options["dilations"], options["group"])


def _split(x: Tensor, sizes: Tensor | None = None, *, axis: int, num_outputs: int = 0) -> tuple[Tensor, ...]:
    return x.chunk(num_outputs, axis) if sizes is None else x.split(sizes.tolist(), axis)


def _reshape(x: Tensor, shape: Tensor, **_: Any) -> Tensor:
    return x.reshape([size or x.shape[axis] for axis, size in enumerate(shape.tolist())])


# The operators that our networks export to, in the forms that they use.
OPERATORS: dict[str, Callable[..., Any]] = {
    "Add": torch.add,
    "BatchNormalization": lambda x, scale, bias, mean, variance, epsilon, **_: functional.batch_norm(
        x, mean, variance, scale, bias, eps=epsilon
    ),
    "Cast": lambda weights, **_: weights,  # they were converted on loading
    "Concat": lambda *parts, axis: torch.cat(parts, axis),
    "Conv": _conv,
    "DequantizeLinear": torch.mul,
    "HardSigmoid": lambda x, alpha, beta: (alpha * x + beta).clamp(0, 1),
    "HardSwish": functional.hardswish,
    "Identity": lambda x: x,
    "LeakyRelu": lambda x, alpha: functional.leaky_relu(x, alpha),
    "MaxPool": lambda x, kernel_shape, strides, pads, **_: functional.max_pool2d(x, kernel_shape, strides, pads[:2]),
    "Mul": torch.mul,
    "ReduceMean": lambda x, axes, keepdims, **_: x.mean(axes.tolist(), keepdim=bool(keepdims)),
    "Relu": torch.relu,
    "Reshape": _reshape,
    "Resize": lambda x, _roi, scales, **_: functional.interpolate(x, scale_factor=scales.tolist()[2:]),
    "Sigmoid": torch.sigmoid,
    "Split": _split,
    "Transpose": lambda x, perm: x.permute(perm),
}


class TorchGraph:
    def __init__(self, path: Path, device: torch.device, dtype: torch.dtype) -> None:
        try:
            graph = onnx.load(path, load_external_data=False).graph
        except DecodeError:
            raise ModelError(f"{path} is damaged: it is not an ONNX graph") from None
        if unknown := {node.op_type for node in graph.node} - OPERATORS.keys():
            raise ModelError(f"{path} uses {', '.join(sorted(unknown))}, which runs only on the cpu device")

        # Shapes and scale factors are read by Python, which would wait for the GPU if they lay there.
        on_host = {name for node in graph.node if node.op_type == "Resize" for name in node.input}
        self.constants: dict[str, Any] = {"": None}
        for stored in graph.initializer:
            tensor = torch.tensor(onnx.numpy_helper.to_array(stored))
            if tensor.is_floating_point() and stored.name not in on_host:
                layout = torch.channels_last if tensor.ndim == 4 else torch.contiguous_format
                tensor = tensor.to(device=device, dtype=dtype, memory_format=layout)
            self.constants[stored.name] = tensor
        self.nodes = [
            (node, {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}) for node in graph.node
        ]
        self.outputs = [output.name for output in graph.output]
        self.last_reader = {name: node.output[0] for node in graph.node for name in node.input}

    def __call__(self, pixels: Tensor) -> list[Tensor]:
        values = self.constants | {"pixels": pixels}
        for node, options in self.nodes:
            result = OPERATORS[node.op_type](*(values[name] for name in node.input), **options)
            values.update(zip(node.output, result if isinstance(result, tuple) else [result], strict=True))
            for name in set(node.input):
                if self.last_reader[name] == node.output[0]:
                    del values[name]
        return [values[name] for name in self.outputs]
