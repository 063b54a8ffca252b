"""OpenVINO on the CPU."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from ricecount.detections import Array
from ricecount.errors import ModelError
from ricecount.images.windows import Window, cut
from ricecount.offline import CACHE, switched_off
from ricecount.runtimes.cpu import CpuRuntime

with switched_off("OPENVINO_TELEMETRY_OPTOUT"):
    import openvino

SHAPES_KEPT = 16  # finding one photo's scale may take five, and the photos of a flight differ by a few steps


class OpenVinoRuntime(CpuRuntime):
    def __init__(self, graph: Path) -> None:
        super().__init__()
        core = openvino.Core()
        try:
            model = core.read_model(graph)
        except RuntimeError:
            raise ModelError(f"{graph} is damaged: OpenVINO cannot read it") from None
        options = {
            "NUM_STREAMS": self.cores,
            "INFERENCE_NUM_THREADS": self.cores,
            "ENABLE_CPU_PINNING": False,  # decoding shares the cores
            "INFERENCE_PRECISION_HINT": "f32",  # left alone it picks bf16 or f16 by CPU, and counts would follow
            "CACHE_DIR": str(CACHE / "openvino"),
        }

        # One compilation a window size: INT8 with dynamic shapes is slower, and has crashed on AMX CPUs.
        @lru_cache(SHAPES_KEPT)
        def compile_for(height: int, width: int) -> tuple[openvino.CompiledModel, threading.local]:
            sized = model.clone()
            sized.reshape([1, height, width, 3])
            return core.compile_model(sized, "CPU", options), threading.local()

        self._compile_for, self._compiling, self._has_run = compile_for, threading.Lock(), False

    def infer(self, pixels: Array, window: Window) -> Sequence[Array]:
        with self._compiling:
            compiled, mine = self._compile_for(window.height, window.width)
            if not self._has_run:  # two threads making their first calls at once can deadlock inside OpenVINO
                self._has_run = True
                return _run(compiled, mine, pixels, window)
        return _run(compiled, mine, pixels, window)


def _run(compiled: openvino.CompiledModel, mine: threading.local, pixels: Array, window: Window) -> Sequence[Array]:
    if not hasattr(mine, "request"):
        mine.request = compiled.create_infer_request()
    cut(pixels, window, out=mine.request.get_input_tensor().data[0])
    return mine.request.infer(share_outputs=True).to_tuple()
