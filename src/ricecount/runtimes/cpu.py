"""What the CPU runtimes share: one window a core, from its pixels to its boxes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ricecount.bundle import Thresholds
from ricecount.cores import usable_cores
from ricecount.detections import Array, Detections
from ricecount.images.windows import Window
from ricecount.runtimes.decode import decode_maps
from ricecount.runtimes.suppress import suppress


class CpuRuntime(ABC):
    def __init__(self) -> None:
        self.cores = usable_cores()
        self._workers = ThreadPoolExecutor(self.cores, "window")

    @abstractmethod
    def infer(self, pixels: Array, window: Window) -> Sequence[Array]:
        """The graph's outputs, computed on one core. They hold until this thread's next call."""

    def detect(self, pixels: Array, windows: Sequence[Window], thresholds: Thresholds) -> list[Detections]:
        def detect_in(window: Window) -> Detections:
            maps = [batch[0] for batch in self.infer(pixels, window)]
            return suppress(Detections(*decode_maps(np, maps, window.width, thresholds.score)), thresholds.nms_iou)

        return list(self._workers.map(detect_in, windows))
