"""Random training batches, cut from tiles that are kept decoded in memory."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ricecount.datasets.augment import Augmentation, augment
from ricecount.detections import Array, Detections
from ricecount.labels.folder import LabelledPhoto


class Batches:
    def __init__(self, tiles: Sequence[LabelledPhoto], augmentation: Augmentation, cache_bytes: float) -> None:
        self.tiles, self.augmentation, self.room = tiles, augmentation, cache_bytes
        self.cache: dict[int, tuple[Array, Detections]] = {}

    def draw(self, count: int, size: int, seed: Sequence[int]) -> tuple[Tensor, Tensor]:
        """uint8 images [count, size, size, 3] and boxes [count, N, 4], padded with zeros. The seed fixes both."""
        rng, effects = np.random.default_rng(seed), self.augmentation.live
        samples = [
            augment(*self._tile(index), (size, size), self.augmentation, effects, rng)
            for index in rng.integers(len(self.tiles), size=count).tolist()
        ]
        boxes = np.zeros((count, max(len(labels) for _, labels in samples), 4), np.float32)
        for row, (_, labels) in zip(boxes, samples, strict=True):
            row[: len(labels)] = labels.boxes
        return torch.from_numpy(np.stack([pixels for pixels, _ in samples])), torch.from_numpy(boxes)

    def _tile(self, index: int) -> tuple[Array, Detections]:
        if index in self.cache:
            return self.cache[index]
        photo, labels = self.tiles[index].open()
        pixels = photo.pixels()
        # Tiles are drawn uniformly, so evicting one for another would gain nothing.
        if pixels.nbytes <= self.room:
            self.room -= pixels.nbytes
            self.cache[index] = pixels, labels
        return pixels, labels
