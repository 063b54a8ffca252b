"""YOLOv8's loss for one class, from Ultralytics' parts, with CIoU or MPDIoU for the boxes."""

from typing import Literal

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, pad
from ultralytics.utils.loss import DFLoss
from ultralytics.utils.metrics import bbox_iou
from ultralytics.utils.tal import TaskAlignedAssigner, bbox2dist, dist2bbox, make_anchors

from ricecount.networks.contract import Detector, Level
from ricecount.networks.targets import Targets, around_centres, as_second, distances_of

BOX_GAIN, DFL_GAIN = 7.5, 1.5


def mpdiou(predicted: Tensor, true: Tensor, diagonal_squared: float) -> Tensor:
    """Equation 10 of the YOLO-Rice paper. Boxes [N, 4] and the input image's diagonal are both in pixels."""
    corner_distances = (predicted - true).square().sum(-1, keepdim=True)
    overlap: Tensor = bbox_iou(predicted, true, xywh=False)
    return overlap - corner_distances / diagonal_squared


class DetectionLoss:
    def __init__(
        self,
        network: Detector,
        box_loss: Literal["ciou", "mpdiou"],
        score_gain: float,
        softness: float = 1,
        crowding: float = 0,
        spread: float = 0,
    ) -> None:
        self.score_gain, self.softness, self.crowding, self.spread = score_gain, softness, crowding, spread
        self.strides, self.bins, self.box_loss = network.strides, network.bins, box_loss
        self.assign = TaskAlignedAssigner(topk=10, num_classes=1, alpha=0.5, beta=6.0, stride=list(self.strides))
        self.distribution_loss = DFLoss(self.bins)

    def __call__(self, levels: list[Level], true_boxes: Tensor) -> dict[str, Tensor]:
        """`true_boxes` is [B, N, 4] in pixels, padded with rows of zeros."""
        score_maps, distance_maps = zip(*levels, strict=True)
        logits, raw_distances = _flatten(score_maps).float(), _flatten(distance_maps)  # [B, cells, C]
        centres, strides = make_anchors([level.float() for level in score_maps], self.strides)

        if self.spread:
            targets = around_centres(centres * strides, strides, true_boxes, self.spread)
        else:
            boxes = dist2bbox(distances_of(raw_distances.detach(), self.bins), centres, xywh=False) * strides
            targets = self._task_aligned(logits.detach().sigmoid(), boxes, centres * strides, true_boxes)
        wanted = targets.scores
        emphasis = torch.ones_like(wanted)
        if self.crowding:
            emphasis += self.crowding * _covered_shares(true_boxes).gather(1, targets.owners.long())[..., None]
        score_loss = binary_cross_entropy_with_logits(logits, wanted, reduction="sum", pos_weight=emphasis)
        score_loss = score_loss / (wanted * emphasis).sum().clamp(min=1)

        image, cell = targets.weights[..., 0].nonzero(as_tuple=True)
        raw, centres, strides = raw_distances[image, cell].float(), centres[cell], strides[cell]
        target, weight = targets.boxes[image, cell], targets.weights[image, cell] / targets.weights.sum().clamp(min=1)
        predicted = dist2bbox(distances_of(raw, self.bins), centres, xywh=False) * strides
        if self.box_loss == "mpdiou":
            rows, columns = score_maps[0].shape[2:]
            fit = mpdiou(predicted, target, (rows**2 + columns**2) * self.strides[0] ** 2)
        else:
            fit = bbox_iou(predicted, target, xywh=False, CIoU=True)
        losses = {"score": self.score_gain * score_loss, "box": BOX_GAIN * ((1 - fit) * weight).sum()}
        if self.bins > 1:
            distances = bbox2dist(centres, target / strides, self.bins - 1)
            losses["dfl"] = DFL_GAIN * (self.distribution_loss(raw.view(-1, self.bins), distances) * weight).sum()
        return losses

    def _task_aligned(self, scores: Tensor, boxes: Tensor, cells: Tensor, true_boxes: Tensor) -> Targets:
        classes, present = torch.zeros_like(true_boxes[..., :1]), true_boxes.sum(-1, keepdim=True) > 0
        _, target_boxes, fits, _, owners = self.assign(scores, boxes, cells, classes, true_boxes, present)
        # YOLOv8's targets fall with a box's overlap, so tangled panicles score low even where they are plain to see.
        return Targets(target_boxes, fits**self.softness, fits, owners)


def disagreement(levels: list[Level], zoom: float) -> Tensor:
    """How far the scores of a batch's first half are from those of its second, which shows their pairs."""
    halves = [logits.float().sigmoid().chunk(2) for logits, _ in levels]
    first, second = _flatten(tuple(as_second(a, zoom) for a, _ in halves)), _flatten(tuple(b for _, b in halves))
    return (first - second).square().sum() / (first + second).detach().sum().clamp(min=1)


def _covered_shares(boxes: Tensor) -> Tensor:
    """How much of each box others overlap, up to 1: [B, N + 1], as a picture may have none."""
    ours, theirs = boxes[:, :, None], boxes[:, None]
    shared = (ours[..., 2:].minimum(theirs[..., 2:]) - ours[..., :2].maximum(theirs[..., :2])).clamp(min=0).prod(-1)
    return pad((shared.sum(2) / shared.diagonal(dim1=1, dim2=2).clamp(min=1) - 1).clamp(0, 1), (0, 1))


def _flatten(maps: tuple[Tensor, ...]) -> Tensor:
    return torch.cat([level.permute(0, 2, 3, 1).flatten(1, 2) for level in maps], 1)
