"""Runs a bundle's ONNX graph with PyTorch, so a GPU needs neither the network's code nor Ultralytics.

An INT8 graph is computed in float32 and rounded where the CPU rounds, so both give one count.
"""

from pathlib import Path
from typing import Any

import onnx
import torch
from google.protobuf.message import DecodeError
from torch import Tensor

from ricecount.errors import ModelError
from ricecount.runtimes.torch_operators import OPERATORS

Step = tuple[onnx.NodeProto, dict[str, Any]]


class TorchGraph:
    def __init__(self, path: Path, device: torch.device) -> None:
        try:
            graph = onnx.load(path, load_external_data=False).graph
        except DecodeError:
            raise ModelError(f"{path} is damaged: it is not an ONNX graph") from None
        if unknown := {node.op_type for node in graph.node} - OPERATORS.keys():
            raise ModelError(f"{path} uses {', '.join(sorted(unknown))}, which runs only on the cpu device")

        constants: dict[str, Any] = {"": None}
        constants |= {stored.name: torch.tensor(onnx.numpy_helper.to_array(stored)) for stored in graph.initializer}
        self.steps: list[Step] = []
        for node in graph.node:
            step = node, {option.name: onnx.helper.get_attribute_value(option) for option in node.attribute}
            if constants.keys() >= set(node.input):  # weights are unpacked once
                _run(step, constants)
            else:
                self.steps.append(step)
        self.outputs = [output.name for output in graph.output]
        self.last_reader = {name: node.output[0] for node, _ in self.steps for name in node.input}

        # Numbers, shapes and scale factors are read by Python, which would wait for the GPU if they lay there.
        on_host = {name for node in graph.node if node.op_type == "Resize" for name in node.input}
        self.constants = {name: constants[name] for name in self.last_reader.keys() & constants.keys()}
        for name, tensor in self.constants.items():
            if name not in on_host and tensor is not None and tensor.ndim and tensor.is_floating_point():
                layout = torch.channels_last if tensor.ndim == 4 else torch.contiguous_format
                self.constants[name] = tensor.to(device=device, memory_format=layout)

    def __call__(self, pixels: Tensor) -> list[Tensor]:
        values = self.constants | {"pixels": pixels}
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):  # TF32 would round differently
            for node, options in self.steps:
                _run((node, options), values)
                for name in set(node.input):
                    if self.last_reader[name] == node.output[0]:
                        del values[name]
        return [values[name] for name in self.outputs]


def _run(step: Step, values: dict[str, Any]) -> None:
    node, options = step
    result = OPERATORS[node.op_type](*(values[name] for name in node.input), **options)
    values.update(zip(node.output, result if isinstance(result, tuple) else [result], strict=True))
