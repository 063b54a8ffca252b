"""YOLOv4-Tiny (Wang et al. 2021) and YOLOv7-Tiny (Wang et al. 2023), with an anchor-free last layer."""

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, max_pool2d
from ultralytics.nn.modules import Conv

from ricecount.networks.contract import Detector, Level, PlainHead


def conv(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> nn.Module:
    return Conv(inputs, outputs, kernel, stride, act=nn.LeakyReLU(0.1))


def joined(coarse: Tensor, fine: Tensor) -> Tensor:
    return torch.cat([interpolate(coarse, scale_factor=2.0), fine], 1)


class CrossStage(nn.Module):
    """Gives twice its width, of which the second half is the new features."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.enter, self.leave = conv(width, width, 3), conv(width, width)
        self.first, self.second = conv(width // 2, width // 2, 3), conv(width // 2, width // 2, 3)

    def forward(self, x: Tensor) -> Tensor:
        x = self.enter(x)
        first = self.first(x.chunk(2, 1)[1])
        return torch.cat([x, self.leave(torch.cat([self.second(first), first], 1))], 1)


class YoloV4Tiny(Detector):
    strides, bins = (16, 32), 1

    def __init__(self) -> None:
        super().__init__()
        stem = conv(3, 32, 3, 2), conv(32, 64, 3, 2)
        self.p4 = nn.Sequential(
            *stem, CrossStage(64), nn.MaxPool2d(2), CrossStage(128), nn.MaxPool2d(2), CrossStage(256)
        )
        self.p5 = nn.Sequential(nn.MaxPool2d(2), conv(512, 512, 3))
        self.narrow, self.from_p5 = conv(512, 256), conv(256, 128)
        self.head4 = nn.Sequential(conv(384, 256, 3), PlainHead(256, 16))
        self.head5 = nn.Sequential(conv(256, 512, 3), PlainHead(512, 32))

    def backbone(self) -> list[nn.Module]:
        return [self.p4, self.p5]

    def forward(self, images: Tensor) -> list[Level]:
        p4 = self.p4(images)
        p5 = self.narrow(self.p5(p4))
        return [self.head4(joined(self.from_p5(p5), p4.chunk(2, 1)[1])), self.head5(p5)]


class Elan(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        half = outputs // 2
        self.side, self.leave = conv(inputs, half), conv(4 * half, outputs)
        self.chain = nn.ModuleList([conv(inputs, half), conv(half, half, 3), conv(half, half, 3)])

    def forward(self, x: Tensor) -> Tensor:
        parts = [self.side(x)]
        for link in self.chain:
            parts.append(x := link(x))
        joint: Tensor = self.leave(torch.cat(parts, 1))
        return joint


class YoloV7Tiny(Detector):
    strides, bins = (8, 16, 32), 1

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(conv(3, 32, 3, 2), conv(32, 64, 3, 2), Elan(64, 64))
        self.p3, self.p4, self.p5 = (nn.Sequential(nn.MaxPool2d(2), Elan(n, 2 * n)) for n in (64, 128, 256))
        self.pool_side, self.pool_in, self.pool_out, self.pool_join = (conv(n, 256) for n in (512, 512, 1024, 512))
        self.from_p5, self.side4, self.down4 = conv(256, 128), conv(256, 128), Elan(256, 128)
        self.from_p4, self.side3, self.down3 = conv(128, 64), conv(128, 64), Elan(128, 64)
        self.to_p4, self.up4 = conv(64, 128, 3, 2), Elan(256, 128)
        self.to_p5, self.up5 = conv(128, 256, 3, 2), Elan(512, 256)
        self.heads = nn.ModuleList(nn.Sequential(conv(8 * s, 16 * s, 3), PlainHead(16 * s, s)) for s in self.strides)

    def backbone(self) -> list[nn.Module]:
        return [self.stem, self.p3, self.p4, self.p5]

    def forward(self, images: Tensor) -> list[Level]:
        p3 = self.p3(self.stem(images))
        p4 = self.p4(p3)
        p5 = self.p5(p4)
        x = self.pool_in(p5)
        pooled = self.pool_out(torch.cat([x, *(max_pool2d(x, side, 1, side // 2) for side in (5, 9, 13))], 1))
        p5 = self.pool_join(torch.cat([pooled, self.pool_side(p5)], 1))
        p4 = self.down4(joined(self.from_p5(p5), self.side4(p4)))
        p3 = self.down3(joined(self.from_p4(p4), self.side3(p3)))
        p4 = self.up4(torch.cat([self.to_p4(p3), p4], 1))
        p5 = self.up5(torch.cat([self.to_p5(p4), p5], 1))
        return [head(x) for head, x in zip(self.heads, (p3, p4, p5), strict=True)]
