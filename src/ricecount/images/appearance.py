"""How sharp, bright and colourful a picture is, from a sample of its rows and columns."""

from dataclasses import dataclass

import numpy as np

from ricecount.detections import Array
from ricecount.images.windows import BLANK

LINES = 64
BURNT = 250  # grey levels
NOISE = 3.0  # the squared curvature that rounding and JPEG leave, which would pass for detail in a very blurred picture


@dataclass(frozen=True)
class Appearance:
    sharpness: float  # in the worse direction
    evenness: float  # that, over the better one's: a moving camera blurs only one
    highlights: float  # the level that a twentieth of the pixels pass
    clipped: float  # the share of pixels with a channel at its limit
    colour: float  # the mean spread of a pixel's channels, over the mean of its brightest
    blueness: float  # blue over red

    @classmethod
    def of(cls, pixels: Array) -> Appearance:
        """Blank pixels have no say."""
        rows, columns = some_rows(pixels), some_rows(pixels.swapaxes(0, 1))
        both = (sharpness_along(lines[..., 1], NOISE) for lines in (rows, columns))
        sharpness = [value for value in both if value is not None]
        red, green, blue = np.moveaxis(rows[:, :: max(rows.shape[1] // (4 * LINES), 1)], 2, 0)
        high, low = np.maximum(np.maximum(red, green), blue), np.minimum(np.minimum(red, green), blue)
        shown = (high != BLANK) | (low != BLANK)
        high, low, red, blue = (levels[shown] if shown.any() else levels for levels in (high, low, red, blue))
        return cls(
            min(sharpness, default=1),
            min(sharpness) / max(sharpness) if any(sharpness) else 1,
            float(np.percentile(high, 95)),
            float((high >= BURNT).mean()),
            float((high - low).mean() / max(high.mean(), 1)),
            float(blue.mean() / max(red.mean(), 1)),
        )


def some_rows(pixels: Array) -> Array:
    return pixels[:: max(len(pixels) // LINES, 1)]


def sharpness_along(lines: Array, noise: float = 0) -> float | None:
    """None where the lines are flat."""
    # Blur takes more from the curvature over short steps than over long ones, whatever the contrast. Between
    # neighbours, noise would hide that.
    curvatures = {step: np.diff(lines[:, ::step].astype(np.float32), 2) for step in (2, 6)}
    fine, coarse = (
        max(np.square(each).sum() - noise * np.count_nonzero(each), 0) * step for step, each in curvatures.items()
    )
    return float(np.sqrt(fine / coarse)) if coarse else None
