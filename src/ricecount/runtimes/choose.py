"""Which runtime a device gets. Each is imported only when chosen."""

import ctypes
import logging
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from typing import Literal

from ricecount.bundle import GRAPHS, Bundle, Precision
from ricecount.errors import ModelError, SettingError
from ricecount.runtimes.contract import Runtime


def choose_device(device: str) -> Literal["cpu", "cuda"]:
    if device not in ("auto", "cpu", "cuda"):
        raise SettingError(f"the device must be auto, cpu or cuda, not {device!r}")
    if device == "cpu":
        return "cpu"
    obstacle = _why_no_cuda()
    if obstacle and device == "cuda":
        raise ModelError(f"cannot count on cuda: {obstacle}")
    return "cpu" if obstacle else "cuda"


def open_runtime(bundle: Bundle, device: str = "auto") -> Runtime:
    if choose_device(device) == "cuda":
        from ricecount.runtimes.pytorch import TorchRuntime

        return TorchRuntime.from_graph(bundle.graph(), "cuda")
    if find_spec("openvino"):
        from ricecount.runtimes.openvino import OpenVinoRuntime

        return OpenVinoRuntime(bundle.graph())
    from ricecount.runtimes.onnxruntime import OnnxRuntime

    return OnnxRuntime(bundle.graph())


def every_runtime(bundle: Bundle) -> Iterator[tuple[str, Precision, Runtime]]:
    """Those that are installed, each with each graph that it can run."""
    for precision in (precision for precision in GRAPHS if bundle.graph(precision).exists()):
        if find_spec("openvino"):
            from ricecount.runtimes.openvino import OpenVinoRuntime

            yield "OpenVINO", precision, OpenVinoRuntime(bundle.graph(precision))
        if find_spec("onnxruntime"):
            from ricecount.runtimes.onnxruntime import OnnxRuntime

            yield "ONNX Runtime", precision, OnnxRuntime(bundle.graph(precision))
    if choose_device("auto") == "cuda":
        yield "CUDA", bundle.card.precision, open_runtime(bundle, "cuda")


@cache
def _why_no_cuda() -> str | None:
    # The driver is asked first, as importing torch takes longer than counting twenty frames.
    try:
        has_gpu = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1").cuInit(0) == 0
    except OSError:
        has_gpu = False
    if not has_gpu:
        return "no NVIDIA GPU was found"
    if not all(map(find_spec, ("torch", "torchvision", "onnx"))):
        return "the gpu extra is not installed"
    import torch

    try:  # on an older card, PyTorch finds the GPU and then has no kernel for it
        torch.ones(1, device="cuda").add(1).item()
    except (AssertionError, RuntimeError) as error:
        obstacle = f"this build of PyTorch cannot use the GPU ({str(error).splitlines()[0]})"
        logging.getLogger(__name__).warning("Only the CPU can be used: %s", obstacle)
        return obstacle
    return None
