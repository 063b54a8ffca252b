"""What each cell of a network should give."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import grid_sample, pad

FAINTEST = 0.1  # a cell that should score less does not learn a box


class Targets(NamedTuple):
    """What each cell should give."""

    boxes: Tensor  # [B, cells, 4]
    scores: Tensor  # [B, cells, 1]
    weights: Tensor  # of the box loss, [B, cells, 1]
    owners: Tensor  # the number of the true box, [B, cells]


def around_centres(cells: Tensor, strides: Tensor, true_boxes: Tensor, spread: float) -> Targets:
    """Scores are a bell over each box, with a flat top.

    YOLOv8 picks ten cells for any box. On a long panicle it is luck which ten, so long panicles score lower than
    short ones, and no one threshold counts both.
    """
    true_boxes = pad(true_boxes, (0, 0, 0, 1))  # a picture may have none
    middles, sizes = (true_boxes[..., :2] + true_boxes[..., 2:]) / 2, true_boxes[..., 2:] - true_boxes[..., :2]
    reach = torch.hypot(sizes[:, None] * spread, strides[:, None] * 0.6)  # even a sliver holds a cell
    distances = ((cells[:, None] - middles[:, None]) / reach).square().sum(-1)  # [B, cells, N + 1]
    nearest, owners = distances.masked_fill(sizes[:, None, :, 0] <= 0, torch.inf).min(-1)
    scores = torch.exp(-(nearest**1.5) * math.log(2))
    weights = scores * (scores > FAINTEST)
    # A box's share of the loss grows with its side, not with its area.
    areas = torch.zeros_like(sizes[..., 0]).scatter_add(1, owners, weights)
    weights = weights / areas.gather(1, owners).clamp(min=1).sqrt()
    boxes = true_boxes.gather(1, owners[..., None].expand(-1, -1, 4))
    return Targets(boxes, scores[..., None], weights[..., None], owners)


def as_second(maps: Tensor, zoom: float) -> Tensor:
    """Moves maps [B, C, h, w] of a pair's first version to where the second shows the same: mirrored and enlarged."""
    rows, columns = ((2 * torch.arange(cells, device=maps.device) + 1 - cells) / cells for cells in maps.shape[2:])
    places = torch.stack(torch.meshgrid(-columns, rows, indexing="xy"), -1) / zoom
    return grid_sample(maps, places.expand(len(maps), -1, -1, -1), padding_mode="border", align_corners=False)


def distances_of(raw: Tensor, bins: int) -> Tensor:
    """From [..., 4 * bins] to [..., 4]."""
    if bins == 1:
        return raw.float()
    shares = raw.unflatten(-1, (4, bins)).softmax(-1, dtype=torch.float32)
    return (shares * torch.arange(bins, device=raw.device)).sum(-1)
