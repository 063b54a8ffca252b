"""PyTorch, for CUDA. Only the network runs there, so pixels and NMS are those of the CPU. Tests use a CPU as one."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from ricecount.bundle import Thresholds
from ricecount.detections import Array, Detections
from ricecount.images.windows import BLANK, Window
from ricecount.runtimes.decode import decode_maps
from ricecount.runtimes.suppress import suppress
from ricecount.runtimes.torch_graph import TorchGraph

BATCH_PIXELS = 8_000_000  # keeps a batch's activations within a small GPU


class TorchRuntime:
    def __init__(self, graph: Callable[[Tensor], Sequence[Tensor]], device: torch.device) -> None:
        """`graph` has the input and outputs of a bundle's graphs."""
        self.graph, self.device = graph, device
        self._running = threading.Lock()

    @classmethod
    def from_graph(cls, path: Path, device_name: str) -> TorchRuntime:
        device = torch.device(device_name)
        return cls(TorchGraph(path, device), device)

    @torch.inference_mode()
    def detect(self, pixels: Array, windows: Sequence[Window], thresholds: Thresholds) -> list[Detections]:
        last = windows[-1]
        overhang = (0, 0, 0, last.x + last.width - pixels.shape[1], 0, last.y + last.height - pixels.shape[0])
        staged = torch.empty(pixels.shape, dtype=torch.uint8, pin_memory=self.device.type == "cuda")
        staged.numpy()[:] = pixels
        batch, found = max(BATCH_PIXELS // (last.width * last.height), 1), []
        with self._running:
            padded = functional.pad(staged.to(self.device, non_blocking=True), overhang, value=BLANK)
            for start in range(0, len(windows), batch):
                outputs = self.graph(torch.stack([padded[window.slices] for window in windows[start : start + batch]]))
                for maps in zip(*outputs, strict=True):
                    boxes, scores = decode_maps(torch, maps, last.width, thresholds.score)
                    found.append(Detections(boxes.cpu().numpy(), scores.cpu().numpy()))
        return [suppress(candidates, thresholds.nms_iou) for candidates in found]
