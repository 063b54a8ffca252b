"""YOLO-Rice: "A Lightweight YOLO Model for Rice Panicle Detection in Fields Based on UAV Aerial Images".

It is YOLOv8n with a FasterNet backbone, no P5 head, and NAM. Each change is a switch, and with all of them
off this is YOLOv8n. The paper gives no layer table: the dimensions are reconstructed from its parameter counts.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate
from ultralytics.nn.modules import SPPF, C2f, Conv

from ricecount.networks.backbones import BACKBONES
from ricecount.networks.contract import Detector, Level, start_rare
from ricecount.networks.nam import ChannelAttention, SpatialAttention
from ricecount.networks.options import YoloRiceOptions

NECK_WIDTHS = (64, 128, 256)  # at P3, P4 and P5


class Head(nn.Module):
    """YOLOv8's two branches at one level."""

    def __init__(self, channels: int, stride: int, bins: int) -> None:
        super().__init__()
        score = nn.Conv2d(64, 1, 1)
        start_rare(score, stride)
        self.score = nn.Sequential(Conv(channels, 64, 3), Conv(64, 64, 3), score)
        self.box = nn.Sequential(Conv(channels, 64, 3), Conv(64, 64, 3), nn.Conv2d(64, 4 * bins, 1))

    def forward(self, x: Tensor) -> Level:
        return self.score(x), self.box(x)


class YoloRice(Detector):
    bins = 16

    def __init__(self, options: YoloRiceOptions) -> None:
        super().__init__()
        self.strides = (8, 16, 32)[: options.heads]
        self.stages, (c3, c4, c5) = BACKBONES[options.backbone]()
        n3, n4, _ = NECK_WIDTHS
        self.pool = SPPF(c5, c5)
        self.top_down_p4 = C2f(c5 + c4, n4)
        self.top_down_p3 = C2f(n4 + c3, n3)
        self.attention = nn.Sequential()
        if options.attention in ("channel", "both"):
            self.attention.append(ChannelAttention(n3))
        if options.attention in ("spatial", "both"):
            self.attention.append(SpatialAttention())
        widths = NECK_WIDTHS[: options.heads]
        self.reduce = nn.ModuleList(Conv(width, width, 3, 2) for width in widths[:-1])
        self.bottom_up = nn.ModuleList(
            C2f(finer + side, width) for (finer, width), side in zip(pairwise(widths), (n4, c5), strict=False)
        )
        self.heads = nn.ModuleList(Head(w, s, self.bins) for w, s in zip(widths, self.strides, strict=True))

    def backbone(self) -> list[nn.Module]:
        return [self.stages]

    def forward(self, images: Tensor) -> list[Level]:
        p3 = self.stages[0](images)
        p4 = self.stages[1](p3)
        p5 = self.pool(self.stages[2](p4))
        p4 = self.top_down_p4(torch.cat([interpolate(p5, scale_factor=2.0), p4], 1))
        p3 = self.top_down_p3(torch.cat([interpolate(p4, scale_factor=2.0), p3], 1))
        maps = [self.attention(p3)]
        for reduce, fuse, side in zip(self.reduce, self.bottom_up, (p4, p5), strict=False):
            maps.append(fuse(torch.cat([reduce(maps[-1]), side], 1)))
        return [head(x) for head, x in zip(self.heads, maps, strict=True)]
