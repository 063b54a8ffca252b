"""ONNX Runtime on the CPU, for platforms that OpenVINO has no build for."""

from collections.abc import Sequence
from pathlib import Path

from ricecount.detections import Array
from ricecount.errors import ModelError
from ricecount.images.windows import Window, cut
from ricecount.offline import switched_off
from ricecount.runtimes.cpu import CpuRuntime

with switched_off("ORT_DISABLE_TELEMETRY"):
    import onnxruntime
    from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidProtobuf


class OnnxRuntime(CpuRuntime):
    def __init__(self, graph: Path) -> None:
        super().__init__()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            with switched_off("ORT_DISABLE_TELEMETRY"):  # it may start only with the first session
                self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        except Fail, InvalidProtobuf:
            raise ModelError(f"{graph} is damaged: ONNX Runtime cannot read it") from None

    def infer(self, pixels: Array, window: Window) -> Sequence[Array]:
        return self._session.run(None, {"pixels": cut(pixels, window)[None]})
