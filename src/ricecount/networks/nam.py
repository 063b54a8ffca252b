"""Normalization-based attention (Liu et al. 2021), as in equations 4 to 6 of the YOLO-Rice paper."""

from torch import Tensor, nn


class ChannelAttention(nn.Module):
    """Gates each channel by its share of the batch norm's scale factors."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm2d(channels)

    def forward(self, x: Tensor) -> Tensor:
        scales = self.norm.weight.detach().abs()
        shares = (scales / scales.sum()).view(1, -1, 1, 1)
        gate: Tensor = (self.norm(x) * shares.to(x.dtype)).sigmoid()
        return x * gate


class SpatialAttention(nn.Module):
    """Gates each position by its normalised response, averaged over the channels.

    The paper learns one scale factor a pixel, which ties a network to one input size. Here all positions
    share one, so that windows of any size give the same answer.
    """

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.BatchNorm2d(1)

    def forward(self, x: Tensor) -> Tensor:
        gate: Tensor = self.norm(x.mean(1, keepdim=True)).sigmoid()
        return x * gate
