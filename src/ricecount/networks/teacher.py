"""A teacher: a frozen DINOv2 (Oquab et al. 2023) under a small head.

Its features carry over to unseen fields far better than a small network's. It costs over 200 times as much a
pixel, so it labels pictures for a small network and never counts for users.
"""

import os
from functools import cache
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.functional import interpolate, layer_norm

from ricecount.digest import digest_of
from ricecount.errors import ModelError
from ricecount.networks.contract import Detector, Level, PlainHead
from ricecount.networks.lite import STRIDE, conv
from ricecount.networks.options import TeacherOptions

PIXELS_A_PATCH = 12  # pictures are enlarged a little, so that a thin panicle fills more of a patch
BLOCKS_READ = 4  # evenly spaced: early ones know texture, and late ones objects
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of DINOv2's training pictures


class Teacher(Detector):
    """Its weights are the head's alone. The backbone never changes, so it is loaded by name."""

    strides, bins = (STRIDE,), 1

    def __init__(self, options: TeacherOptions) -> None:
        super().__init__()
        self.options = options
        width = BLOCKS_READ * _pretrained(options.backbone).config.hidden_size
        self.from_patches = nn.Sequential(nn.Dropout2d(0.1), conv(width, 128, 1), conv(128, 192), nn.PixelShuffle(2))
        self.from_pixels = nn.Sequential(conv(3, 16, kernel=8, stride=4, padding=2), conv(16, 48, stride=2))
        self.head = nn.Sequential(conv(48, 48), conv(48, 48), PlainHead(48, STRIDE))

    def backbone(self) -> list[nn.Module]:
        return []

    def forward(self, images: Tensor) -> list[Level]:
        edges = self.from_pixels(images)
        patches = torch.stack([self._features(image) for image in images]).permute(0, 3, 1, 2).float()
        return [self.head(edges + interpolate(self.from_patches(patches), edges.shape[2:], mode="bilinear"))]

    def _features(self, image: Tensor) -> Tensor:
        if not self.options.feature_cache:
            return _patch_features(self.options.backbone, image)
        pixels = (image.permute(1, 2, 0) * 255).round().byte().cpu().numpy().tobytes()
        path = Path(self.options.feature_cache, digest_of(f"{self.options.backbone}{image.shape}".encode() + pixels))
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_suffix(f".{os.getpid()}")
            save_file({"features": _patch_features(self.options.backbone, image)}, unfinished)
            unfinished.replace(path)
        return load_file(path, str(image.device))["features"]


@torch.no_grad()
def _patch_features(name: str, image: Tensor) -> Tensor:
    """[rows, columns, channels] in float16, for an image [3, H, W]."""
    backbone = _pretrained(name).to(image.device)
    grid = [round(side / PIXELS_A_PATCH) for side in image.shape[1:]]
    resized = interpolate(image[None], [cells * backbone.config.patch_size for cells in grid], mode="bicubic")
    mean, deviation = (image.new_tensor(values)[:, None, None] for values in (MEAN, DEVIATION))
    blocks = backbone((resized - mean) / deviation, output_hidden_states=True).hidden_states[1:]
    step = len(blocks) // BLOCKS_READ
    tokens = [layer_norm(block[0, 1:], block.shape[-1:]) for block in blocks[step - 1 :: step]]
    return torch.cat(tokens, 1).reshape(*grid, -1).half()


@cache
@torch.inference_mode(False)
def _pretrained(name: str) -> Any:
    try:
        from transformers import Dinov2Model

        backbone: nn.Module = Dinov2Model.from_pretrained(name, use_safetensors=True)
    except ImportError:
        raise ModelError("the teacher needs the teacher extra") from None
    except OSError as error:
        raise ModelError(f"the teacher cannot load its backbone {name}: {error}") from None
    return backbone.eval()
