"""Boxes for panicles that a person only clicked on. The person says where they are, and a model how large."""

import numpy as np

from ricecount.counting.counter import Counter
from ricecount.counting.options import Options
from ricecount.detections import Array, Detections
from ricecount.evaluation.matching import boxes_at_points
from ricecount.evaluation.run import count_anyway
from ricecount.images.photo import Photo

FAINTEST = 0.03  # on an unfamiliar crop, a model gives panicles scores as low as this


def boxes_for(points: Array, photo: Photo, counter: Counter) -> Detections:
    scale = count_anyway(counter, photo, Options()).scale
    found = count_anyway(counter, photo, Options(scale=scale, min_score=min(FAINTEST, counter.thresholds.score)))
    box, point = boxes_at_points(found.detections, points)
    own = found.detections[box]
    usual = np.median(own.sizes, axis=0) if own else np.full(2, counter.geometry.typical_length / scale)
    centres, sizes = points.copy(), np.tile(usual, (len(points), 1))
    # People click anywhere on a panicle, and a model's box may be off too.
    centres[point], sizes[point] = (points[point] + own.centres) / 2, own.sizes
    # A box that the edge cut would have its centre somewhere else.
    reach = np.minimum(sizes / 2, np.minimum(centres, (photo.width, photo.height) - centres).clip(sizes / 8))
    return Detections.certain(np.hstack([centres - reach, centres + reach])).clipped(photo.width, photo.height)
