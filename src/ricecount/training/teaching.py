"""Labels from a trained network, for another to learn from."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ricecount.counting.counter import Counter
from ricecount.detections import Array, Detections
from ricecount.networks.contract import ChannelsLast, Detector
from ricecount.overlap import iob, iou
from ricecount.runtimes.pytorch import TorchRuntime
from ricecount.runtimes.suppress import suppress
from ricecount.training.device import has_bfloat16

FAINTEST = 0.05  # a pass's boxes from this score up have a say
NESTED = 0.8  # of the smaller box lies in the larger


def runtime_of(network: Detector) -> TorchRuntime:
    """Runs a network as it is, without exporting it."""

    device = next(network.parameters()).device

    def graph(pixels: Tensor) -> Sequence[Tensor]:
        with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda" and has_bfloat16(device)):
            return [maps.float() for maps in ChannelsLast(network)(pixels.permute(0, 3, 1, 2) / 255)]

    return TorchRuntime(graph, device)


def label(teacher: Counter, pixels: Array, scales: Sequence[float]) -> Detections:
    """One pass at each scale, each flipped another way. A box's score is its mean over all the passes."""
    passes = [_flipped_pass(teacher, pixels, scale, number) for number, scale in enumerate(scales)]
    found = suppress(Detections.join(passes), teacher.thresholds.nms_iou)
    scores = np.zeros((len(passes), len(found)), np.float32)
    for row, seen in zip(scores, passes, strict=True):
        if len(seen):
            np.maximum.at(row, iou(seen.boxes[:, None], found.boxes[None]).argmax(axis=1), seen.scores)
    found = Detections(found.boxes, scores.mean(axis=0))
    # A part of a panicle overlaps the whole too little for NMS.
    repeats = (iob(found.boxes[:, None], found.boxes[None]) > NESTED) & (found.scores[:, None] < found.scores[None])
    return found[repeats.sum(axis=1) == 0]


def _flipped_pass(teacher: Counter, pixels: Array, scale: float, number: int) -> Detections:
    mirror, transpose = number % 2, number % 4 in (1, 2)
    view = pixels.swapaxes(0, 1) if transpose else pixels
    found = teacher.count(np.ascontiguousarray(view[:, ::-1] if mirror else view), scale, FAINTEST).detections
    found = found.mirrored(view.shape[1]) if mirror else found
    return Detections(found.boxes[:, [1, 0, 3, 2]], found.scores) if transpose else found
