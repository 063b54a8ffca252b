"""Non-maximum suppression within one window, without a cap on boxes."""

import numpy as np

from ricecount.detections import Detections
from ricecount.overlap import iou, touching_pairs


def suppress(candidates: Detections, max_iou: float) -> Detections:
    """Greedy NMS, best first. Each box that stays moves to the mean of those it suppressed, weighted by score."""
    ranked = candidates[np.argsort(-candidates.scores, kind="stable")]
    # Above this IoU, two boxes touch even when both are shrunk like so; that leaves far fewer pairs to measure.
    reach = ranked.sizes / 2 * min((1 - max_iou) / (1 + max_iou) * 1.01, 1)
    a, b = touching_pairs(np.hstack([ranked.centres - reach, ranked.centres + reach]))
    repeat = iou(ranked.boxes[a], ranked.boxes[b]) > max_iou
    better, worse = np.minimum(a, b)[repeat], np.maximum(a, b)[repeat]

    # Only a box that stays may suppress. Each pass settles one more link of every chain.
    stays = np.ones(len(ranked), bool)
    while True:
        settled = np.ones(len(ranked), bool)
        settled[worse[stays[better]]] = False
        if np.array_equal(settled, stays):
            break
        stays = settled

    winner = np.arange(len(ranked))
    np.minimum.at(winner, worse[stays[better]], better[stays[better]])
    weights = np.square(ranked.scores)
    sums = np.stack([np.bincount(winner, weights * side, len(ranked)) for side in ranked.boxes.T], axis=1)
    voted = sums[stays] / np.bincount(winner, weights, len(ranked))[stays, None]
    return Detections(voted.astype(np.float32), ranked.scores[stays])
