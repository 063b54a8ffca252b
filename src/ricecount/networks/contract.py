"""What training and export expect of a network."""

import math

from torch import Tensor, nn

# One pyramid level: score logits [B, 1, h, w], and the distances from each cell's centre to the left, top,
# right and bottom of its box, [B, 4 * bins, h, w]. Distances are in cells; with several bins each is a
# distribution over 0 .. bins - 1.
Level = tuple[Tensor, Tensor]

FIRST_REACH = 20  # pixels from a cell to each side of its box, before training


class Detector(nn.Module):
    """Maps RGB images [B, 3, H, W] in 0 .. 1, with sides that are multiples of 32, to one `Level` a stride."""

    strides: tuple[int, ...]
    bins: int

    def backbone(self) -> list[nn.Module]:
        raise NotImplementedError


class ChannelsLast(nn.Module):
    """Gives outputs as the runtimes read them. CPU kernels work channels-last, so this order needs no copy."""

    def __init__(self, network: Detector) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> list[Tensor]:
        return [maps.permute(0, 2, 3, 1) for level in self.network(images) for maps in level]


def start_rare(score: nn.Conv2d, stride: int) -> None:
    """Begin near the share of cells that hold an object, so the background does not swamp the first steps."""
    assert score.bias is not None
    nn.init.constant_(score.bias, math.log(0.01 * stride / 8))


def start_small(box: nn.Conv2d, stride: int) -> None:
    assert box.bias is not None
    nn.init.constant_(box.bias, FIRST_REACH / stride)


class PlainHead(nn.Module):
    """A score and four distances a cell, in place of a network's anchor boxes."""

    def __init__(self, channels: int, stride: int, kernel: int = 1) -> None:
        super().__init__()
        self.score, self.box = (nn.Conv2d(channels, outputs, kernel, padding=kernel // 2) for outputs in (1, 4))
        start_rare(self.score, stride)
        start_small(self.box, stride)

    def forward(self, x: Tensor) -> Level:
        return self.score(x), self.box(x)
