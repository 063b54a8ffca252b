"""A teacher: a pretrained DINOv2 (Oquab et al. 2023) under a small head.

Its features carry over to unseen fields far better than a small network's. It costs over 200 times as much a
pixel, so it teaches a small network and never counts for users.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, layer_norm

from ricecount.errors import ModelError
from ricecount.networks.contract import Detector, Level, PlainHead
from ricecount.networks.lite import STRIDE, conv
from ricecount.networks.options import TeacherOptions

BLOCKS_READ = 4  # evenly spaced: early ones know texture, and late ones objects
LAYER_DECAY = 0.8  # each block learns this much slower than the next
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of DINOv2's training pictures


class Teacher(Detector):
    strides, bins = (STRIDE,), 1

    def __init__(self, options: TeacherOptions) -> None:
        super().__init__()
        self.options, self.dino = options, _pretrained(options.backbone)
        self.dino.requires_grad_(False)
        self.dino.encoder.requires_grad_(options.backbone_rate > 0)
        self.register_buffer("colours", torch.tensor([MEAN, DEVIATION])[..., None, None], persistent=False)
        width = BLOCKS_READ * self.dino.config.hidden_size
        self.from_patches = nn.Sequential(nn.Dropout2d(0.1), conv(width, 256, 1), conv(256, 384), nn.PixelShuffle(2))
        self.from_pixels = nn.Sequential(conv(3, 32, kernel=8, stride=4, padding=2), conv(32, 96, stride=2))
        self.head = nn.Sequential(conv(96, 96), conv(96, 96), PlainHead(96, STRIDE))

    def backbone(self) -> list[nn.Module]:
        return [self.dino]

    def rate_shares(self) -> dict[nn.Parameter, float]:
        blocks = enumerate(reversed(self.dino.encoder.layer))
        top = self.options.backbone_rate
        return {weight: top * LAYER_DECAY**depth for depth, block in blocks for weight in block.parameters()}

    def forward(self, images: Tensor) -> list[Level]:
        edges = self.from_pixels(images)
        patches = self.from_patches(self._patch_features(images))
        return [self.head(edges + interpolate(patches, edges.shape[2:], mode="bilinear"))]

    def _patch_features(self, images: Tensor) -> Tensor:
        grid = [round(side / self.options.patch_pixels) for side in images.shape[2:]]
        resized = interpolate(images, [cells * self.dino.config.patch_size for cells in grid], mode="bilinear")
        mean, deviation = self.get_buffer("colours")
        blocks = self.dino((resized - mean) / deviation, output_hidden_states=True).hidden_states[1:]
        step = len(blocks) // BLOCKS_READ
        tokens = [layer_norm(block[:, 1:], block.shape[-1:]) for block in blocks[step - 1 :: step]]
        return torch.cat(tokens, 2).reshape(len(images), *grid, -1).permute(0, 3, 1, 2)


def _pretrained(name: str) -> Any:
    try:
        from transformers import Dinov2Model

        return Dinov2Model.from_pretrained(name, use_safetensors=True, dtype=torch.float32).train()
    except ImportError:
        raise ModelError("the teacher needs the teacher extra") from None
    except OSError as error:
        raise ModelError(f"the teacher cannot load its backbone {name}: {error}") from None
