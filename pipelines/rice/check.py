"""A model's figures on the test part. They say how it does on unseen rice only for the held-out run."""

from pathlib import Path

import accuracy
import steadiness
from sources import FOLDER, name_of, photos

from ricecount.bundle import Bundle, Thresholds
from ricecount.counting.counter import Counter
from ricecount.evaluation.measures import Measures
from ricecount.images.photo import Photo
from ricecount.results.overlay import overlay_jpeg

EVERY = 3  # of the views after heading, to be counted in every version


def check(untuned: Bundle, thresholds: Thresholds, overlays: Path) -> dict[str, Measures]:
    """`thresholds` were chosen with rice-boxes in view, so that source is also counted with the run's own."""
    bundle = untuned.changed(thresholds=thresholds)
    counter = Counter.open(bundle, "cpu")
    kinds = {
        "boxes": photos("rice-boxes", accuracy.TEST),
        "heading": photos("rice-heading", accuracy.TEST),
        "masks": photos("rice-masks", accuracy.TEST),
        "views": [photo for photo in photos("rice-stages", accuracy.TEST) if photo.parent.name > "3"],
    }
    every = [photo for source in sorted(FOLDER.glob("rice-*")) for photo in photos(source.name, accuracy.TEST)]
    counts = {photo: counter.count(photo) for photo in [*every, FOLDER / "frames" / "dji-metadata.JPG"]}
    overlays.mkdir(parents=True, exist_ok=True)
    for photo, result in counts.items():
        overlay = overlays / Path(name_of(photo).replace("/", "-")).with_suffix(".jpg")
        overlay.write_bytes(overlay_jpeg(Photo.open(photo), result))

    frames = {photo: counts[photo] for kind in ("boxes", "heading", "masks") for photo in kinds[kind]}
    views = {photo: counts[photo] for photo in kinds["views"][::EVERY]}
    figures = {
        "rice_boxes_untuned": accuracy.against_boxes(
            accuracy.labelled_outcomes(Counter.open(untuned, "cpu"), "rice-boxes")
        ),
        "rice_boxes": accuracy.against_boxes(accuracy.labelled_outcomes(counter, "rice-boxes")),
        "rice_heading": accuracy.against_boxes(accuracy.labelled_outcomes(counter, "rice-heading")),
        "false_panicles": accuracy.false_panicles(counts),
        "masks": accuracy.against_masks(counts),
        "marks": accuracy.against_marks(counts),
        "season": accuracy.through_the_season(counts),
        "change_of_frames": steadiness.under_ordinary_changes(counter, frames),
        "change_of_views": steadiness.under_ordinary_changes(counter, views),
        "flags": steadiness.flagged(counter, frames | views, [counts[photo] for photo in every]),
    }
    if bundle.card.precision == "int8":
        full = Counter.open(bundle.changed(precision="float32"), "cpu")
        figures["int8_over_float32_percent"] = {
            kind: 100 * (sum(counts[photo].count for photo in some) / sum(full.count(p).count for p in some) - 1)
            for kind, some in kinds.items()
        }
    return {group: {name: round(float(value), 3) for name, value in some.items()} for group, some in figures.items()}
