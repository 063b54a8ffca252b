"""A model's errors on photos that it did not learn from. Cross-validation adds its training photos to those."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field, ValidationError

from ricecount.cores import map_in_threads, photos_in_flight
from ricecount.counting.counter import Counter
from ricecount.counting.options import Options
from ricecount.detections import Array, Detections
from ricecount.digest import digest_of
from ricecount.errors import ModelError, explain
from ricecount.evaluation.measures import block_counts, block_for
from ricecount.evaluation.run import count_labelled
from ricecount.images.origin import origin_of
from ricecount.labels.folder import LabelledPhoto
from ricecount.overlap import intersection
from ricecount.settings import Settings

CROSS_VALIDATION = "cross_validation.json"


class CrossValidation(Settings):
    """The panicles that were counted in each training photo by a model trained without it."""

    format: Literal[1] = 1
    centres: dict[str, list[tuple[float, float]]] = Field({}, description="By the digest of the photo's file")

    @classmethod
    def from_counts(cls, counted: Iterable[tuple[LabelledPhoto, Detections]]) -> CrossValidation:
        return cls(centres={_key(photo): found.centres.astype(float).round(1).tolist() for photo, found in counted})

    @classmethod
    def read(cls, bundle: Path) -> CrossValidation:
        """Empty for a model that was not cross-validated."""
        path = bundle / CROSS_VALIDATION
        try:
            return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()
        except ValidationError as error:
            raise ModelError(f"{path} is damaged, or from a later ricecount: {explain(error)}") from None

    def write(self, bundle: Path) -> None:
        (bundle / CROSS_VALIDATION).write_text(self.model_dump_json() + "\n", encoding="utf-8")

    def counted_in(self, photo: LabelledPhoto) -> Detections | None:
        centres = self.centres.get(_key(photo))
        return None if centres is None else Detections.certain(np.tile(np.reshape(centres, (-1, 2)), 2))


def _key(photo: LabelledPhoto) -> str:
    return digest_of(photo.image.read_bytes())


def has_learnt(ground: Sequence[Any], photo: LabelledPhoto) -> bool:
    """`ground` is a model's, as in a `Counter`."""
    origin = origin_of(photo.open()[0])
    boxes = np.reshape([box for picture, box in ground if picture == origin.picture], (-1, 4))
    return bool(intersection(boxes, np.array(origin.box)).any())


def held_out_errors(
    counter: Counter, validated: CrossValidation, photos: Sequence[LabelledPhoto]
) -> tuple[Array, Array]:
    """Counted less labelled: in each block of each photo, and in blocks of a quarter of that side."""

    def count(labelled: LabelledPhoto) -> tuple[Detections, Detections, tuple[int, int]]:
        (photo, truth), found = labelled.open(), validated.counted_in(labelled)
        found = count_labelled(counter, labelled, Options()).detections if found is None else found
        return found, truth, (photo.width, photo.height)

    counted = list(map_in_threads(count, photos, photos_in_flight()))
    block = block_for([size for *_, size in counted])

    def errors(side: int) -> Array:
        return np.hstack([block_counts(a, *size, side) - block_counts(b, *size, side) for a, b, size in counted])

    return errors(block), errors(block // 4)
