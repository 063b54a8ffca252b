"""What each cell of a network should give: from labels, and from a teacher."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, max_pool2d, pad

from ricecount.networks.contract import Detector, Level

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


class Answer(NamedTuple):
    """A teacher's finest level."""

    scores: Tensor  # [B, 1, h, w]
    boxes: Tensor  # [B, 4, h, w], in pixels
    stride: int


@torch.no_grad()
def answer_of(teacher: Detector, images: Tensor, pairs: bool) -> Answer:
    """With `pairs`, it is followed by its mirror image."""
    (logits, raw), stride = teacher(images)[0], teacher.strides[0]
    scores, reach = logits.float().sigmoid(), distances_of(raw.movedim(1, -1), teacher.bins).movedim(-1, 1)
    left, top, right, bottom = reach.unbind(1)
    if pairs:
        sides = zip((scores, left, top, right, bottom), (scores, right, top, left, bottom), strict=True)
        scores, left, top, right, bottom = (torch.cat([own, other.flip(-1)]) for own, other in sides)
    rows, columns = (torch.arange(cells, device=scores.device) + 0.5 for cells in scores.shape[2:])
    corners = [columns - left, rows[:, None] - top, columns + right, rows[:, None] + bottom]
    return Answer(scores, torch.stack(corners, 1) * stride, stride)


def with_answer(targets: Targets, answer: Answer, strides: Sequence[int], share: float) -> Targets:
    """Scores are mixed in that share, and a cell learns the box of whichever says more."""
    levels: list[Level] = []
    for stride in strides:
        cells = max(stride // answer.stride, 1)
        _, best = max_pool2d(answer.scores, cells, return_indices=True)
        boxes = answer.boxes.flatten(2).gather(2, best.flatten(2).expand(-1, 4, -1))
        levels.append((avg_pool2d(answer.scores, cells).flatten(2), boxes))
    scores, boxes = (torch.cat(maps, 2).mT for maps in zip(*levels, strict=True))
    is_taught = share * scores > (1 - share) * targets.scores
    scores, boxes = torch.lerp(targets.scores, scores, share), boxes.where(is_taught, targets.boxes)
    sides = (boxes[..., 2:] - boxes[..., :2]).clamp(min=answer.stride).prod(-1, keepdim=True).sqrt()
    return Targets(boxes, scores, scores * (scores > FAINTEST) / sides, targets.owners)


def distances_of(raw: Tensor, bins: int) -> Tensor:
    """From [..., 4 * bins] to [..., 4]."""
    if bins == 1:
        return raw.float()
    shares = raw.unflatten(-1, (4, bins)).softmax(-1, dtype=torch.float32)
    return (shares * torch.arange(bins, device=raw.device)).sum(-1)
