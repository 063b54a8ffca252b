"""From trained weights to a bundle that is tuned for the count."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx

from ricecount.bundle import Bundle, Card
from ricecount.counting.counter import Counter
from ricecount.evaluation.measures import Measures
from ricecount.evaluation.run import measure_bundle
from ricecount.evaluation.tune import tune_thresholds
from ricecount.images.windows import Window, cut, round_up
from ricecount.labels.folder import LabelledPhoto
from ricecount.networks.contract import Detector
from ricecount.training.graphs import Graphs

CALIBRATION_TILES = 64
INT8_AP_LOSS, INT8_RMSE_GROWTH = 0.01, 1.05


def export_bundle(
    network: Detector,
    card: Card,
    tiles: Sequence[LabelledPhoto],
    validation: Sequence[LabelledPhoto],
    training: Sequence[LabelledPhoto],
    folder: Path,
) -> Bundle:
    """Writes the graphs and the card, with thresholds, precision and validation figures filled in.

    Where validation photos are few, the `training` photos help to choose. A model that went on from another has
    learnt them too briefly to count them unlike new ones.
    """
    folder.mkdir(parents=True, exist_ok=True)
    draft, graphs = Bundle(folder, card), Graphs(network)
    onnx.save(graphs.float32(), draft.graph("float32"))
    photos = [tiles[i].open()[0] for i in np.random.default_rng(0).permutation(len(tiles))[:CALIBRATION_TILES]]
    calibration = [cut(photo.pixels(), Window(0, 0, round_up(photo.width), round_up(photo.height))) for photo in photos]
    onnx.save(graphs.int8(calibration), draft.graph("int8"))

    bundle = _tuned(draft.changed(precision="int8"), validation, training)
    # With the same thresholds and scale. Left to choose its own, each would win or lose by luck.
    full, small = (
        measure_bundle(bundle.changed(precision=precision), [*validation, *training], card.geometry.scale)
        for precision in ("float32", "int8")
    )
    if not int8_holds(full, small):
        print("INT8 loses accuracy on the validation photos, so this model keeps float32, which is slower.")
        draft.graph("int8").unlink()
        bundle = _tuned(draft.changed(precision="float32"), validation, training)
    part = "train_val" if training else "val"
    figures = {"val": measure_bundle(bundle, validation), f"{part}_float32": full, f"{part}_int8": small}
    bundle = bundle.changed(figures=figures)
    bundle.save_card()
    return bundle


def int8_holds(float32: Measures, int8: Measures) -> bool:
    full_ap, small_ap, full_error, small_error = (m[name] for name in ("map50", "block_rmse") for m in (float32, int8))
    if full_ap is None or small_ap is None or full_error is None or small_error is None:
        return False
    return small_ap >= full_ap - INT8_AP_LOSS and small_error <= full_error * INT8_RMSE_GROWTH


def _tuned(bundle: Bundle, validation: Sequence[LabelledPhoto], training: Sequence[LabelledPhoto]) -> Bundle:
    # Overlap thresholds that suit one kind of rice cost other kinds more than the new weights do.
    only_score = bool(training) or bundle.card.is_adapted
    if thresholds := tune_thresholds(Counter.open(bundle, "cpu"), [*validation, *training], only_score):
        return bundle.changed(thresholds=thresholds)
    print("The validation photos hold too few panicles to tune on, so the thresholds stay as they were.")
    return bundle
