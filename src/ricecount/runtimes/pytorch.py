"""PyTorch, for CUDA: JPEG decoding, half-precision batches and NMS run on the device. Tests use a CPU as one."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.io import ImageReadMode, decode_jpeg
from torchvision.ops import box_iou, nms

from ricecount.bundle import Thresholds
from ricecount.detections import Detections
from ricecount.images.photo import Photo
from ricecount.images.windows import BLANK, Window
from ricecount.runtimes.decode import decode_maps
from ricecount.runtimes.torch_graph import TorchGraph

BATCH_PIXELS = 16_000_000  # keeps a batch's activations within a small GPU


class TorchRuntime:
    def __init__(self, graph: Callable[[Tensor], Sequence[Tensor]], device: torch.device) -> None:
        """`graph` has the input and outputs of a bundle's graphs."""
        self.graph, self.device = graph, device
        self._running = threading.Lock()

    @classmethod
    def from_graph(cls, path: Path, device_name: str) -> TorchRuntime:
        device = torch.device(device_name)
        return cls(TorchGraph(path, device, torch.float16 if device.type == "cuda" else torch.float32), device)

    @torch.inference_mode()
    def detect(self, pixels: Tensor, windows: Sequence[Window], thresholds: Thresholds) -> list[Detections]:
        last = windows[-1]
        overhang = (0, 0, 0, last.x + last.width - pixels.shape[1], 0, last.y + last.height - pixels.shape[0])
        pixels = functional.pad(pixels, overhang, value=BLANK)
        batch = max(BATCH_PIXELS // (last.width * last.height), 1)
        found = []
        with self._running:
            for start in range(0, len(windows), batch):
                outputs = self.graph(torch.stack([pixels[window.slices] for window in windows[start : start + batch]]))
                for maps in zip(*outputs, strict=True):
                    found.append(_suppress(*decode_maps(torch, maps, last.width, thresholds.score), thresholds.nms_iou))
        return found

    def load(self, photo: Photo, scale: float) -> Tensor:
        jpeg = photo.upright_jpeg
        if jpeg and scale == 1:
            # nvJPEG fills what is missing with grey, silently, so the shared decoder vets the file first.
            photo.verify()
            data = torch.frombuffer(bytearray(jpeg), dtype=torch.uint8)
            try:
                return decode_jpeg(data, ImageReadMode.RGB, self.device).permute(1, 2, 0)
            except RuntimeError:
                pass  # a kind of JPEG that nvJPEG lacks, such as CMYK
        return torch.tensor(photo.pixels(scale), device=self.device)


def _suppress(boxes: Tensor, scores: Tensor, max_iou: float) -> Detections:
    """`suppress.suppress` in dense form, which suits a GPU."""
    if not len(boxes):
        return Detections.certain([])
    stays = nms(boxes, scores, max_iou)
    repeats = box_iou(boxes[stays], boxes) > max_iou
    repeats[torch.arange(len(stays)), stays] = True
    weights = (repeats & (repeats.cumsum(0) == 1)) * scores.square()
    voted = weights @ boxes / weights.sum(1, keepdim=True)
    return Detections(voted.cpu().numpy(), scores[stays].cpu().numpy())
