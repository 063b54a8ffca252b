"""Why a count deserves doubt."""

from typing import Literal

import numpy as np

from ricecount.bundle import Thresholds
from ricecount.detections import Detections
from ricecount.images.appearance import Appearance

Flag = Literal["blurred", "dark", "overexposed", "grey", "unfamiliar"]

MEANINGS: dict[Flag, str] = {
    "blurred": "too blurred for its panicles to be told apart",
    "dark": "too dark",
    "overexposed": "burnt out",
    "grey": "without colour",
    "unfamiliar": "unlike what the model knows",
}

LEAST_SHARPNESS, LEAST_EVENNESS = 0.195, 0.66
LEAST_HIGHLIGHTS = 100  # grey levels
MOST_CLIPPED = 0.15
LEAST_COLOUR = 0.04
LEAST_MARGIN, FEWEST_BOXES = 0.18, 10
MOST_BLUENESS = 1.2  # no crop is so blue, unless its bands are swapped or infrared


def flags_of(appearance: Appearance, found: Detections, thresholds: Thresholds) -> list[Flag] | None:
    """`appearance` is of the picture at the scale that it was counted at."""
    # Where most scores barely pass, a little more or less of anything moves many across the threshold.
    margins = (found.above(thresholds.score).scores - thresholds.score) / (1 - thresholds.score)
    is_unsure = len(margins) >= FEWEST_BOXES and float(np.mean(margins)) < LEAST_MARGIN
    doubts: dict[Flag, bool] = {
        "blurred": appearance.sharpness < LEAST_SHARPNESS or appearance.evenness < LEAST_EVENNESS,
        "dark": appearance.highlights < LEAST_HIGHLIGHTS,
        "overexposed": appearance.clipped > MOST_CLIPPED,
        "grey": appearance.colour < LEAST_COLOUR,
        "unfamiliar": is_unsure or appearance.blueness > MOST_BLUENESS,
    }
    return [flag for flag, holds in doubts.items() if holds] or None
