"""Seeded pictures of a paddy from above, with exact labels."""

from pathlib import Path

import numpy as np

from ricecount.cores import map_in_threads
from ricecount.datasets.notes import CREDIT_FILE
from ricecount.datasets.paddy.camera import draw, photograph
from ricecount.datasets.paddy.field import Field
from ricecount.datasets.paddy.plants import BRANCHES, GRAINS_A_BRANCH, Facets, grow
from ricecount.detections import Array, Detections
from ricecount.labels.folder import find_labelled, write_labelled

CREDIT = "Simulated rice, drawn by ricecount's paddy simulator.\n"
MIN_VISIBLE = 0.3  # a panicle that shows less of itself than this is not labelled
TYPICAL_BOX = 0.12  # metres: what shows of an arching panicle from above
FINEST_DETAIL = 0.0012  # metres: a coarser picture is drawn larger and reduced, or grains would be jagged


def write_sample(folder: Path, frames: int = 10, width: int = 3456, height: int = 2240, length: float = 128) -> None:
    """Writes frames with their labels. `length` is a panicle's, in pixels."""

    def write(seed: int) -> None:
        write_labelled(folder, f"paddy_{seed:02}", *simulate(width, height, length, seed)[:2])

    list(map_in_threads(write, range(frames)))
    (folder / CREDIT_FILE).write_text(CREDIT)


def outgrown_sample(data: Path) -> set[Path]:
    """The sample's files, if other photos have joined them: among test photos, simulated ones flatter a model."""
    credit = data / CREDIT_FILE
    if not credit.is_file() or credit.read_text(encoding="utf-8", errors="replace") != CREDIT:
        return set()
    sample = set(data.glob("images/paddy_*.jpg"))
    return {credit, *sample} if any(photo.image not in sample for photo in find_labelled(data)) else set()


def simulate(
    width: int, height: int, length: float, seed: int, field: Field | None = None
) -> tuple[Array, Detections, Array]:
    """RGB pixels, the box around what shows of each panicle, and a mask of which label owns each pixel, from 1."""
    rng, pixel = np.random.default_rng(seed), TYPICAL_BOX / length
    field = field or Field(tillers=rng.uniform(6, 11), exposure=rng.uniform(0.8, 1.1), sun=rng.uniform(0, 0.6))
    fineness = 1 if pixel <= FINEST_DETAIL else 2
    facets = grow(field, width * pixel, height * pixel, rng)
    top = draw(facets, width * fineness, height * fineness, pixel / fineness)
    pixels = photograph(field, facets, top, pixel / fineness, (width, height), rng)
    owner = np.insert(facets.panicles, 0, 0)[top[::fineness, ::fineness]]
    return pixels, *_labels(owner, _visible_shares(facets, owner, pixel))


def _visible_shares(facets: Facets, owner: Array, pixel: float) -> Array:
    """For each panicle, the share of its grains that lie in the picture with no other plant above them."""
    centres = facets.corners.mean(1) / pixel
    inside = (centres.real >= 0) & (centres.real < owner.shape[1]) & (centres.imag >= 0) & (centres.imag < len(owner))
    centres, panicles = centres[inside], facets.panicles[inside]
    shows = (owner[centres.imag.astype(int), centres.real.astype(int)] == panicles) & (panicles > 0)
    return np.bincount(panicles[shows], minlength=owner.max() + 1) / (BRANCHES * GRAINS_A_BRANCH)


def _labels(owner: Array, visible_shares: Array) -> tuple[Detections, Array]:
    shows = visible_shares > MIN_VISIBLE
    owner = (shows.cumsum() * shows).astype(np.int32)[owner]
    return boxes_around(owner), owner


def boxes_around(owner: Array) -> Detections:
    """The extent of each number in a mask, from 1. Numbers that own no pixel are left out."""
    rows, columns = np.nonzero(owner)
    panicle, corners = owner[rows, columns], np.column_stack([columns, rows]).astype(float)
    low, high = np.full((owner.max() + 1, 2), np.inf), np.zeros((owner.max() + 1, 2))
    np.minimum.at(low, panicle, corners)
    np.maximum.at(high, panicle, corners + 1)
    return Detections.certain(np.hstack([low, high])[np.isfinite(low[:, 0])])
