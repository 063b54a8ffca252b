"""The places where a picture shows no ground: transparent parts, and a mosaic's plain white or black border."""

from collections.abc import Iterable

import numpy as np

from ricecount.detections import Array

BLACK, WHITE = 0, 255
CORNER = 4  # pixels: a border fills a square of this side in some corner
PLAIN_SIDE = 32  # pixels: a patch of that colour without room for such a square is a shadow or a glint
SMALLEST_GAP = 32  # square pixels


def border_colours(corners: Iterable[Array]) -> set[int]:
    return {colour for corner in corners for colour in (BLACK, WHITE) if (corner == colour).all()}


def plain_areas(pixels: Array, colours: Iterable[int]) -> Array:
    """Where RGB pixels have one of these greys throughout a square, which may reach over the edge."""
    plain = np.zeros(pixels.shape[:2], bool)
    for colour in colours:
        if _squares(_has_colour(pixels[::CORNER, ::CORNER], colour), PLAIN_SIDE // CORNER, 1).any():  # a quick look
            plain |= _squares(_has_colour(pixels, colour), PLAIN_SIDE, CORNER)
    return plain


def outline_gaps(missing: Array, origin: tuple[int, int], pixel: tuple[float, float]) -> list[str]:
    """A mask as disjoint polygons in hexadecimal WKB, moved to `origin` and then stretched by `pixel`."""
    import shapely  # late, as most pictures have no gaps

    tops = np.flatnonzero(np.append(True, (missing[1:] != missing[:-1]).any(axis=1)))
    bottoms = np.append(tops[1:], len(missing))
    rows, ends = np.nonzero(np.diff(missing[tops], prepend=False, append=False))
    runs = shapely.box(ends[::2], tops[rows[::2]], ends[1::2], bottoms[rows[::2]])
    shapes = shapely.get_parts(shapely.simplify(shapely.union_all(runs), 0))
    placed = shapely.transform(shapes[shapely.area(shapes) >= SMALLEST_GAP], lambda points: (points + origin) * pixel)
    return list(shapely.to_wkb(placed, hex=True))


def _has_colour(pixels: Array, colour: int) -> Array:
    return np.asarray((pixels[..., 0] == colour) & (pixels[..., 1] == colour) & (pixels[..., 2] == colour))


def _squares(mask: Array, side: int, least_inside: int) -> Array:
    """The morphological opening with a square, whose side is a power of two."""
    margin, steps = side - least_inside, [2**power for power in range(side.bit_length() - 1)]
    fits = np.pad(mask, margin, constant_values=True)
    for step in steps:
        fits = fits[step:] & fits[:-step]
        fits = fits[:, step:] & fits[:, :-step]
    covered = np.pad(fits, side - 1)
    for step in steps:
        covered = covered[step:] | covered[:-step]
        covered = covered[:, step:] | covered[:, :-step]
    return covered[margin:-margin, margin:-margin]
