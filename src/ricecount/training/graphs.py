"""A network as ONNX graphs, in float32 and in INT8.

A bundle's graphs take uint8 RGB `pixels` [batch, height, width, 3], with sides that are multiples of 32.
For each level they give score logits [batch, h, w, 1] and then distances [batch, h, w, 4 * bins].
"""

import copy
import logging
import math
import warnings
from collections.abc import Sequence

import nncf
import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

from ricecount.detections import Array
from ricecount.images.windows import GRID
from ricecount.networks.contract import ChannelsLast, Detector


class Graphs:
    def __init__(self, network: Detector) -> None:
        self._core = _trace(network)
        self._group = _group_stem_pixels(self._core)

    def float32(self) -> onnx.ModelProto:
        """It computes in float32, but stores its kernels in float16, which halves a bundle."""
        model = copy.deepcopy(self._core)
        for stored in (tensor for tensor in model.graph.initializer if len(tensor.dims) == 4):
            name, half = stored.name, numpy_helper.to_array(stored).astype(np.float16)
            stored.CopyFrom(numpy_helper.from_array(half, f"{name}.half"))
            model.graph.node.insert(0, helper.make_node("Cast", [stored.name], [name], to=TensorProto.FLOAT))
        return self._fed_with_bytes(model)

    def int8(self, calibration: Sequence[Array]) -> onnx.ModelProto:
        """`calibration` holds training pictures, with sides that are multiples of 32."""
        nncf.set_log_level(logging.ERROR)
        samples = nncf.Dataset(calibration, lambda pixels: {"images": self._grouped(pixels)})
        quantised = nncf.quantize(
            copy.deepcopy(self._core),
            samples,
            preset=nncf.QuantizationPreset.MIXED,
            subset_size=len(calibration),
            fast_bias_correction=False,  # the fast one raises every score, and with them the count
            # They cost next to nothing in float32, and their rounding would shift every score alike.
            ignored_scope=nncf.Scope(names=_last_convolutions(self._core)),
            # CPUs without VNNI add products in 16 bits, which full-range weights overflow.
            advanced_parameters=nncf.AdvancedQuantizationParameters(overflow_fix=nncf.OverflowFix.ENABLE),
        )
        _make_activations_unsigned(quantised)
        return self._fed_with_bytes(quantised)

    def _grouped(self, pixels: Array) -> Array:
        return pixels.reshape(1, len(pixels), -1, 3 * self._group).transpose(0, 3, 1, 2).astype(np.float32) / 255

    def _fed_with_bytes(self, model: onnx.ModelProto) -> onnx.ModelProto:
        """Pixels are 8-bit already: the graph takes them as they are, so no float copy of a window is made."""
        graph = model.graph
        nodes = list(graph.node)
        if (stem_input := _stem(model).input[0]) != "images":
            # OpenVINO runs the stem in INT8 only behind a quantiser. With this step, that one changes nothing.
            for node in nodes:
                if (node.input[0], node.op_type) == ("images", "QuantizeLinear") or node.output[0] == stem_input:
                    node.input[1] = "grey_level"
        graph.initializer.extend(
            [
                numpy_helper.from_array(np.array([0, 0, -1, 3 * self._group], np.int64), "group_shape"),
                numpy_helper.from_array(np.array(1 / 255, np.float32), "grey_level"),
            ]
        )
        front = [
            helper.make_node("Reshape", ["pixels", "group_shape"], ["grouped_pixels"]),
            helper.make_node("Transpose", ["grouped_pixels"], ["planes"], perm=[0, 3, 1, 2]),
            helper.make_node("DequantizeLinear", ["planes", "grey_level"], ["images"]),
        ]
        used = {name for node in front + nodes for name in node.input}
        pixels = helper.make_tensor_value_info("pixels", TensorProto.UINT8, ["batch", "height", "width", 3])
        weights = [tensor for tensor in graph.initializer if tensor.name in used]
        fed = helper.make_graph(front + nodes, "ricecount", [pixels], graph.output, weights)
        for node in fed.node:
            del node.metadata_props[:]  # stack traces, with the paths of the machine that exported them
        return helper.make_model(fed, opset_imports=model.opset_import, ir_version=model.ir_version)


def _trace(network: Detector) -> onnx.ModelProto:
    sides = {axis: GRID * torch.export.Dim(name, min=1, max=4096) for axis, name in ((2, "rows"), (3, "columns"))}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            ChannelsLast(network).eval(),
            (torch.zeros(2, 3, 8 * GRID, 9 * GRID),),
            input_names=["images"],
            output_names=[f"{kind}_{stride}" for stride in network.strides for kind in ("scores", "distances")],
            dynamic_shapes=[{0: torch.export.Dim("batch"), **sides}],
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    return model


def _make_activations_unsigned(model: onnx.ModelProto) -> None:
    """The values stay the same. With signed ones, OpenVINO computes FasterNet's blocks wrongly."""
    zero_points = {node.input[2] for node in model.graph.node if node.op_type == "QuantizeLinear"}
    for stored in model.graph.initializer:
        if stored.name in zero_points and stored.data_type == TensorProto.INT8:
            shifted = numpy_helper.to_array(stored).astype(np.int16) + 128
            stored.CopyFrom(numpy_helper.from_array(np.asarray(shifted, np.uint8), stored.name))


def _last_convolutions(model: onnx.ModelProto) -> list[str]:
    """The one that each output comes from."""
    makers = {name: node for node in model.graph.node for name in node.output}

    def behind(name: str) -> str:
        return makers[name].name if makers[name].op_type == "Conv" else behind(makers[name].input[0])

    return [behind(output.name) for output in model.graph.output]


def _stem(model: onnx.ModelProto) -> onnx.NodeProto:
    return next(node for node in model.graph.node if node.op_type == "Conv")


def _group_stem_pixels(model: onnx.ModelProto) -> int:
    """Rewrites the first convolution to read each run of `stride` pixels as one, and returns that stride.

    The result is the same. Kernels are several times slower on 3 channels than on 12, and in a channels-last
    image the regrouping is free.
    """
    stem = _stem(model)
    options = {option.name: option for option in stem.attribute}
    stored = next(tensor for tensor in model.graph.initializer if tensor.name == stem.input[1])
    weights = numpy_helper.to_array(stored)  # [outputs, 3, rows, columns]
    group, padding = options["strides"].ints[1], options["pads"].ints[1]

    groups_before = math.ceil(padding / group)
    zeros_before = groups_before * group - padding
    zeros_after = -(zeros_before + weights.shape[3]) % group
    padded = np.pad(weights, [(0, 0), (0, 0), (0, 0), (zeros_before, zeros_after)]).transpose(0, 2, 3, 1)
    grouped = padded.reshape(*padded.shape[:2], -1, 3 * group).transpose(0, 3, 1, 2)
    stored.CopyFrom(numpy_helper.from_array(np.ascontiguousarray(grouped), stored.name))

    options["strides"].ints[1] = 1
    options["pads"].ints[1], options["pads"].ints[3] = groups_before, grouped.shape[3] - 1 - groups_before
    if "kernel_shape" in options:
        options["kernel_shape"].ints[1] = grouped.shape[3]
    images = helper.make_tensor_value_info("images", TensorProto.FLOAT, ["batch", 3 * group, "height", "groups"])
    model.graph.input[0].CopyFrom(images)
    del model.graph.value_info[:]
    _keep_width(model.graph, group)
    return int(group)


def _keep_width(graph: onnx.GraphProto, group: int) -> None:
    """Layers that reshape read the image's width, and the graph's input now has that in groups."""
    for position, node in reversed(list(enumerate(graph.node))):
        start = next((option.i for option in node.attribute if option.name == "start"), None)
        if (node.op_type, node.input[0], start) == ("Shape", "images", 3):
            width, node.output[0] = node.output[0], f"{node.output[0]}.groups"
            graph.initializer.append(numpy_helper.from_array(np.array([group], np.int64), f"{width}.group"))
            graph.node.insert(position + 1, helper.make_node("Mul", [node.output[0], f"{width}.group"], [width]))
