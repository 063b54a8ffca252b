"""SSD (Liu et al. 2016) and Faster R-CNN (Ren et al. 2015) on VGG-16, with one box a cell, as the engine needs."""

import torch
from torch import Tensor, nn
from torchvision.models.vgg import cfgs, make_layers
from torchvision.ops import MLP, roi_align
from ultralytics.nn.modules import Conv

from ricecount.networks.contract import Detector, Level, PlainHead

STRIDE_8 = 33  # the layers up to conv4_3


def vgg16() -> nn.Sequential:
    """Up to conv5_3, at stride 16. It has batch norms, as there are no pretrained weights to start from."""
    layers: nn.Sequential = make_layers(cfgs["D"][:-1], batch_norm=True)
    return layers


def conv(inputs: int, outputs: int, kernel: int = 1, stride: int = 1, dilation: int = 1) -> nn.Module:
    return Conv(inputs, outputs, kernel, stride, d=dilation, act=nn.ReLU(inplace=True))


class Ssd(Detector):
    """Without the three coarsest maps, which are for objects far larger than a panicle."""

    strides, bins = (8, 16, 32), 1

    def __init__(self) -> None:
        super().__init__()
        vgg = vgg16()
        p4 = nn.Sequential(vgg[STRIDE_8:], nn.MaxPool2d(3, 1, 1), conv(512, 1024, 3, dilation=6), conv(1024, 1024))
        self.stages = nn.ModuleList([vgg[:STRIDE_8], p4, nn.Sequential(conv(1024, 256), conv(256, 512, 3, 2))])
        self.heads = nn.ModuleList(PlainHead(n, s, 3) for n, s in zip((512, 1024, 512), self.strides, strict=True))

    def backbone(self) -> list[nn.Module]:
        return list(self.stages)[:2]

    def forward(self, x: Tensor) -> list[Level]:
        levels = []
        for stage, head in zip(self.stages, self.heads, strict=True):
            levels.append(head(x := stage(x)))
        return levels


class FasterRcnn(Detector):
    """Each cell of 32 pixels proposes one region: 400 in a tile of 640, where the original keeps its best 300."""

    strides, bins = (32,), 1

    def __init__(self) -> None:
        super().__init__()
        self.features = vgg16()
        self.propose = nn.Sequential(conv(512, 512, 3, 2), PlainHead(512, 32))
        self.refine = MLP(512 * 7 * 7, [4096, 4096, 5])

    def backbone(self) -> list[nn.Module]:
        return [self.features]

    def forward(self, images: Tensor) -> list[Level]:
        features = self.features(images)
        scores, distances = self.propose(features)
        batch, _, rows, columns = scores.shape
        cells = (torch.arange(length, dtype=torch.float32, device=images.device) for length in (batch, rows, columns))
        image, y, x = torch.meshgrid(*cells, indexing="ij")
        left, top, right, bottom = distances.detach().float().unbind(1)
        regions = torch.stack([image, x + 0.5 - left, y + 0.5 - top, x + 0.5 + right, y + 0.5 + bottom], -1)
        pooled = roi_align(features.float(), regions.reshape(-1, 5), 7, spatial_scale=2, sampling_ratio=1, aligned=True)
        changes = self.refine(pooled.flatten(1)).reshape(batch, rows, columns, 5).permute(0, 3, 1, 2)
        return [(scores + changes[:, :1], distances + changes[:, 1:])]
