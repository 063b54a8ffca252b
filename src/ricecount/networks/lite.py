"""yolo-rice-lite: a network for INT8 on CPUs and for crowded small objects.

It has only what INT8 kernels fuse into one pass: dense convolutions, ReLU and residual sums. Nothing pools
over a wide area, so a cell sees only its surroundings, and the size of the window does not change the count.
"""

from torch import Tensor, nn
from torch.nn.functional import interpolate
from ultralytics.nn.modules import Conv

from ricecount.networks.contract import Detector, Level, start_rare, start_small
from ricecount.networks.options import LiteOptions

STRIDE = 8


def conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, padding: int | None = None) -> nn.Module:
    return Conv(inputs, outputs, kernel, stride, padding, act=nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(conv(channels, channels), Conv(channels, channels, 3, act=False))

    def forward(self, x: Tensor) -> Tensor:
        total: Tensor = self.branch(x) + x
        return total.relu_()


def stage(inputs: int, outputs: int, depth: int) -> nn.Sequential:
    return nn.Sequential(conv(inputs, outputs, stride=2), *(Residual(outputs) for _ in range(depth)))


class YoloRiceLite(Detector):
    strides, bins = (STRIDE,), 1

    def __init__(self, options: LiteOptions) -> None:
        super().__init__()
        (c2, c3, c4, c5), depths = options.widths, options.depths
        self.stem = conv(3, c2, kernel=8, stride=4, padding=2)
        self.p3, self.p4, self.p5 = stage(c2, c3, depths[0]), stage(c3, c4, depths[1]), stage(c4, c5, depths[2])
        self.from_p5 = conv(c5, c4, 1)
        self.from_p4 = nn.Sequential(conv(c4, c4), conv(c4, c3, 1))
        self.head = nn.Sequential(conv(c3, c3), conv(c3, c3))
        self.score, self.box = nn.Conv2d(c3, 1, 1), nn.Conv2d(c3, 4, 1)
        start_rare(self.score, STRIDE)
        start_small(self.box, STRIDE)

    def backbone(self) -> list[nn.Module]:
        return [self.stem, self.p3, self.p4, self.p5]

    def forward(self, images: Tensor) -> list[Level]:
        p3 = self.p3(self.stem(images))
        p4 = self.p4(p3)
        p4 = p4 + interpolate(self.from_p5(self.p5(p4)), scale_factor=2.0)
        x = self.head(p3 + interpolate(self.from_p4(p4), scale_factor=2.0))
        return [(self.score(x), self.box(x))]
