"""Random training batches, cut from tiles that are kept decoded in memory."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, product
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from ricecount.cores import map_in_threads
from ricecount.datasets.augment import Augmentation, random_view, recolour
from ricecount.detections import MIN_VISIBLE, Array, Detections
from ricecount.labels.folder import LabelledPhoto


class Batch(NamedTuple):
    images: Tensor  # uint8 [count, size, size, 3]
    boxes: Tensor  # [count, N, 4], padded with zeros
    zoom: float | None  # of a pair's second image against its first, about the centre; None without pairs


class Batches:
    def __init__(self, tiles: Sequence[LabelledPhoto], augmentation: Augmentation, cache_bytes: float) -> None:
        self.tiles, self.augmentation, self.room = tiles, augmentation, cache_bytes
        self.cache: dict[int, tuple[Array, Detections]] = {}

    def stream(
        self, count: int, size: int, seed: Sequence[int], pair_zoom: float | None, step: int, workers: int
    ) -> Iterator[Batch]:
        """The batches from this step on. Workers draw them ahead, and change none of them."""
        source, context = self, "fork" if workers and sys.platform == "linux" else None
        if context:
            # Filled before the fork, one cache serves them all.
            for number, _ in enumerate(map_in_threads(self._tile, range(len(self.tiles)))):
                if number not in self.cache:
                    break
        elif workers:
            source = Batches(self.tiles, self.augmentation, self.room / workers)
        steps = _Steps(partial(source.draw, count, size, pair_zoom=pair_zoom), seed)
        is_pinned = workers > 0 and torch.cuda.is_initialized()
        return iter(
            DataLoader(
                steps,
                None,
                sampler=range(step, sys.maxsize),
                num_workers=workers,
                pin_memory=is_pinned,
                multiprocessing_context=context,
            )
        )

    def draw(self, count: int, size: int, seed: Sequence[int], pair_zoom: float | None = None) -> Batch:
        """The seed fixes it.

        With `pair_zoom`, the second half repeats the first: mirrored, coloured anew, and enlarged by up to that much.
        """
        rng, zoom = np.random.default_rng(seed), None
        if pair_zoom is None:
            views = [self._view(size, rng) for _ in range(count)]
        else:
            # One is reduced as much as the other is enlarged. Some keep their pixels, as photos at scale 1 do.
            outer = size + 2 * round(size * (pair_zoom ** max(rng.uniform(-0.15, 0.5), 0) - 1) / 2)
            inner = 2 * round(size**2 / outer / 2)
            wide, zoom = [self._view(outer, rng) for _ in range(max(count // 2, 1))], outer / inner
            firsts, seconds = ([_middle(*view, side, size) for view in wide] for side in (outer, inner))
            views = firsts + [(cv2.flip(pixels, 1), labels.mirrored(size)) for pixels, labels in seconds]
        images = [recolour(pixels, self.augmentation, self.augmentation.live, rng) for pixels, _ in views]
        boxes = np.zeros((len(views), max(len(labels) for _, labels in views), 4), np.float32)
        for row, (_, labels) in zip(boxes, views, strict=True):
            row[: len(labels)] = labels.boxes
        return Batch(torch.from_numpy(np.stack(images)), torch.from_numpy(boxes), zoom)

    def _view(self, size: int, rng: np.random.Generator) -> tuple[Array, Detections]:
        """A mosaic shows panicles cut by a seam, and unlike scenes side by side, as in a stitched picture."""
        x, y = rng.integers(size // 4, 3 * size // 4, 2).tolist()
        across, down = [0, size], [0, size]
        if rng.random() < self.augmentation.mosaic:
            across, down = [([0, x, size], down), (across, [0, y, size]), ([0, x, size], [0, y, size])][rng.integers(3)]
        pixels, labels = np.empty((size, size, 3), np.uint8), []
        for (left, right), (top, bottom) in product(pairwise(across), pairwise(down)):
            tile, piece = self._tile(int(rng.integers(len(self.tiles)))), (right - left, bottom - top)
            pixels[top:bottom, left:right], boxes = random_view(
                *tile, piece, self.augmentation, self.augmentation.live, rng
            )
            labels.append(boxes.shifted(left, top))
        return pixels, Detections.join(labels)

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


def _middle(pixels: Array, labels: Detections, side: int, size: int) -> tuple[Array, Detections]:
    """The square of this side in the middle, resized."""
    start, zoom = (len(pixels) - side) // 2, size / side
    labels = labels.shifted(-start, -start).clipped(side, side, MIN_VISIBLE).scaled(zoom, zoom)
    return cv2.resize(pixels[start : start + side, start : start + side], (size, size)), labels


@dataclass
class _Steps(Dataset[Batch]):
    draw: Callable[[Sequence[int]], Batch]
    seed: Sequence[int]

    def __getitem__(self, step: int) -> Batch:
        return self.draw((*self.seed, step))
