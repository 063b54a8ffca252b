"""OpenVINO on the CPU.

A compilation for one window shape takes as long as fifty small photos. One for any shape gives the same numbers, and
runs a fifth slower. So only shapes that are much used get their own.
"""

import threading
from collections import Counter, OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ricecount.detections import Array
from ricecount.errors import ModelError
from ricecount.images.windows import Window, cut
from ricecount.offline import CACHE, switched_off
from ricecount.runtimes.cpu import CpuRuntime

with switched_off("OPENVINO_TELEMETRY_OPTOUT"):
    import openvino

# Each core swaps the thread's signal stack for its own. Two that are freed out of order leave a freed stack in use,
# and the next signal kills the process.
CORE = openvino.Core()

COMPILATIONS = CACHE / "openvino"
CACHE_BYTES = 80 * 2**20
FIRST_SHAPES = 3  # are compiled at once, since a flight seldom has more
MUCH_USED = 60_000_000  # pixels in one shape, by when its own compilation would have paid
SHAPES_KEPT = 24
KERNELS_KEPT = 2500  # on each core, for the compilation of any shape: those of about 70 shapes

Shape = tuple[int, int]  # height, width
ANY_SHAPE = (-1, -1)


class OpenVinoRuntime(CpuRuntime):
    def __init__(self, graph: Path) -> None:
        super().__init__()
        try:
            self._model = CORE.read_model(graph)
        except RuntimeError:
            raise ModelError(f"{graph} is damaged: OpenVINO cannot read it") from None
        self._takes_any_shape = not may_have_amx()  # there, INT8 with dynamic shapes crashes
        self._compiled: OrderedDict[Shape, _Compiled] = OrderedDict()  # the latest used is last
        self._pixels: Counter[Shape] = Counter()
        self._compiling, self._has_run = threading.Lock(), False

    def infer(self, pixels: Array, window: Window) -> Sequence[Array]:
        with self._compiling:
            compiled = self._compiled_for(self._choose((window.height, window.width)))
            if not self._has_run:  # two threads making their first calls at once can deadlock inside OpenVINO
                self._has_run = True
                return compiled.run(pixels, window)
        return compiled.run(pixels, window)

    def _choose(self, shape: Shape) -> Shape:
        if shape in self._compiled or len(self._compiled) < FIRST_SHAPES or not self._takes_any_shape:
            return shape
        self._pixels[shape] += shape[0] * shape[1]
        if self._pixels[shape] < MUCH_USED:
            return ANY_SHAPE
        del self._pixels[shape]
        return shape

    def _compiled_for(self, shape: Shape) -> _Compiled:
        if shape not in self._compiled:
            sized = self._model.clone()
            sized.reshape([1, *shape, 3])
            options = {
                "NUM_STREAMS": self.cores,
                "INFERENCE_NUM_THREADS": self.cores,
                "ENABLE_CPU_PINNING": False,  # decoding shares the cores
                "INFERENCE_PRECISION_HINT": "f32",  # left alone it picks bf16 or f16 by CPU, and counts would follow
                "CPU_RUNTIME_CACHE_CAPACITY": KERNELS_KEPT,
                "CACHE_DIR": str(COMPILATIONS),
            }
            self._compiled[shape] = _Compiled(CORE.compile_model(sized, "CPU", options))
            trim(COMPILATIONS, CACHE_BYTES)
            if len(self._compiled) > SHAPES_KEPT:
                self._compiled.popitem(last=False)
        self._compiled.move_to_end(shape)
        return self._compiled[shape]


class _Compiled:
    def __init__(self, model: openvino.CompiledModel) -> None:
        self.model, self.mine = model, threading.local()

    def run(self, pixels: Array, window: Window) -> Sequence[Array]:
        if not hasattr(self.mine, "request"):
            self.mine.request = self.model.create_infer_request()
        tensor = self.mine.request.get_input_tensor()
        tensor.shape = [1, window.height, window.width, 3]
        cut(pixels, window, out=tensor.data[0])
        return self.mine.request.infer(share_outputs=True).to_tuple()


def may_have_amx() -> bool:
    """OpenVINO does not say. Only Intel makes such processors, and all of them have bfloat16."""
    name, abilities = (CORE.get_property("CPU", key) for key in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES"))
    return "intel" in name.lower() and "BF16" in abilities


def trim(folder: Path, most_bytes: int) -> None:
    """Keeps the newest files that fit."""
    files = []
    for path in folder.glob("*"):
        with suppress(OSError):  # another process may be trimming too
            files.append((path.stat(), path))
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
        most_bytes -= status.st_size
        if most_bytes < 0:
            with suppress(OSError):  # Windows keeps a file that is in use
                path.unlink()
