"""The ONNX operators that our networks export to, in the forms that they use, in PyTorch."""

from collections.abc import Callable
from typing import Any

import torch
from onnx import helper
from torch import Tensor
from torch.nn import functional
from torchvision.ops import roi_align


def _conv(x: Tensor, weight: Tensor, bias: Tensor | None = None, **options: Any) -> Tensor:
    top, left, bottom, right = options["pads"]
    if (top, left) != (bottom, right):
        x, top, left = functional.pad(x, (left, right, top, bottom)), 0, 0
    return functional.conv2d(x, weight, bias, options["strides"], (top, left), options["dilations"], options["group"])


def _along(values: Tensor, axis: int, like: Tensor) -> Tensor:
    return values.reshape(-1, *[1] * (like.ndim - axis - 1)) if values.ndim else values


def _quantise(x: Tensor, step: Tensor, zero: Tensor, axis: int = 1, **_: Any) -> Tensor:
    """Whole numbers of steps from zero, kept in float32."""
    limits, origin = torch.iinfo(zero.dtype), _along(zero.to(step), axis, x) if zero.ndim else float(zero)
    steps: Any = (x / _along(step, axis, x)).round_()
    return steps.clamp_(limits.min - origin, limits.max - origin)


def _dequantise(x: Tensor, step: Tensor, zero: Tensor | None = None, axis: int = 1) -> Tensor:
    if zero is not None and not x.is_floating_point():
        x = x.float() - _along(zero, axis, x)
    return x * _along(step, axis, x)


def _split(x: Tensor, sizes: Tensor | None = None, *, axis: int, num_outputs: int = 0) -> tuple[Tensor, ...]:
    return x.chunk(num_outputs, axis) if sizes is None else x.split(sizes.tolist(), axis)


def _reshape(x: Tensor, shape: Tensor, **_: Any) -> Tensor:
    return x.reshape([size or x.shape[axis] for axis, size in enumerate(shape.tolist())])


def _slice(x: Tensor, starts: Tensor, ends: Tensor, axes: Tensor, steps: Tensor | None = None) -> Tensor:
    index = [slice(None)] * x.ndim
    for number, axis in enumerate(axes.tolist()):
        index[axis] = slice(int(starts[number]), int(ends[number]), 1 if steps is None else int(steps[number]))
    return x[tuple(index)]


def _roi_align(x: Tensor, boxes: Tensor, images: Tensor, **options: Any) -> Tensor:
    size, aligned = (options["output_height"], options["output_width"]), options["coordinate_transformation_mode"]
    regions = torch.column_stack([images.to(boxes), boxes])
    return roi_align(x, regions, size, options["spatial_scale"], options["sampling_ratio"], aligned == b"half_pixel")


def _together(operator: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Shapes are computed on the host, and move to the GPU where they meet its data."""

    def run(*parts: Tensor, **options: Any) -> Tensor:
        device = next((part.device for part in parts if not part.is_cpu), parts[0].device)
        return operator(*(part.to(device) if part.ndim else part for part in parts), **options)

    return run


OPERATORS: dict[str, Callable[..., Any]] = {
    "Add": _together(torch.add),
    "BatchNormalization": lambda x, scale, bias, mean, variance, epsilon, **_: functional.batch_norm(
        x, mean, variance, scale, bias, eps=epsilon
    ),
    "Cast": lambda x, to, **_: x.to(getattr(torch, helper.tensor_dtype_to_np_dtype(to).name)),
    "Concat": _together(lambda *parts, axis: torch.cat(parts, axis)),
    "Conv": _conv,
    "DequantizeLinear": _dequantise,
    "Div": _together(lambda a, b: torch.div(a, b, rounding_mode=None if a.is_floating_point() else "trunc")),
    "Expand": lambda x, shape: x.expand(torch.broadcast_shapes(x.shape, shape.tolist())),
    "Gemm": lambda x, weight, bias, **options: torch.addmm(bias, x, weight.T if options["transB"] else weight),
    "HardSigmoid": lambda x, alpha, beta: (alpha * x + beta).clamp(0, 1),
    "HardSwish": functional.hardswish,
    "Identity": lambda x: x,
    "LeakyRelu": lambda x, alpha: functional.leaky_relu(x, alpha),
    "MatMul": torch.matmul,
    "MaxPool": lambda x, kernel_shape, strides, pads, **_: functional.max_pool2d(x, kernel_shape, strides, pads[:2]),
    "Mul": _together(torch.mul),
    "QuantizeLinear": _quantise,
    "Range": lambda start, end, step: torch.arange(start.item(), end.item(), step.item()),
    "ReduceMean": lambda x, axes, keepdims, **_: x.mean(axes.tolist(), keepdim=bool(keepdims)),
    "Relu": torch.relu,
    "Reshape": _reshape,
    "Resize": lambda x, _roi, scales, **_: functional.interpolate(x, scale_factor=scales.tolist()[2:]),
    "RoiAlign": _roi_align,
    "Shape": lambda x, start=0, end=None: torch.tensor(x.shape[start:end]),
    "Sigmoid": torch.sigmoid,
    "Slice": _slice,
    "Softmax": lambda x, axis: x.softmax(axis),
    "Split": _split,
    "Squeeze": lambda x, axes=None: x.squeeze() if axes is None else x.squeeze(axes.tolist()),
    "Sub": _together(torch.sub),
    "Transpose": lambda x, perm: x.permute(perm),
    "Unsqueeze": lambda x, axes: x.unsqueeze(int(axes)),
}
