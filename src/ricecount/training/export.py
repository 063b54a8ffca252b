"""From trained weights to a bundle that is tuned for the count."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx

from ricecount.bundle import Bundle, Card, Precision
from ricecount.counting.counter import Counter
from ricecount.evaluation.measures import Measures, measure
from ricecount.evaluation.run import try_on
from ricecount.evaluation.tune import tune_thresholds
from ricecount.images.windows import Window, cut, round_up
from ricecount.labels.folder import LabelledPhoto
from ricecount.networks.contract import Detector
from ricecount.training.graphs import Graphs

CALIBRATION_TILES = 64
INT8_AP_LOSS, INT8_RMSE_GROWTH = 0.01, 1.05


def export_bundle(
    network: Detector, card: Card, tiles: Sequence[LabelledPhoto], validation: Sequence[LabelledPhoto], folder: Path
) -> Bundle:
    """Writes the graphs and the card, with thresholds, precision and validation figures filled in."""
    folder.mkdir(parents=True, exist_ok=True)
    draft, graphs = Bundle(folder, card), Graphs(network)
    onnx.save(graphs.float32(), draft.graph("float32"))
    photos = [tiles[i].open()[0] for i in np.random.default_rng(0).permutation(len(tiles))[:CALIBRATION_TILES]]
    calibration = [cut(photo.pixels(), Window(0, 0, round_up(photo.width), round_up(photo.height))) for photo in photos]
    onnx.save(graphs.int8(calibration), draft.graph("int8"))

    full, full_figures = _tuned(draft, "float32", validation)
    small, small_figures = _tuned(draft, "int8", validation)
    bundle, figures = (small, small_figures) if int8_holds(full_figures, small_figures) else (full, full_figures)
    if bundle is full:
        draft.graph("int8").unlink()
    bundle = bundle.changed(figures={"val": figures, "val_float32": full_figures, "val_int8": small_figures})
    bundle.save_card()
    return bundle


def int8_holds(float32: Measures, int8: Measures) -> bool:
    full_ap, small_ap, full_error, small_error = (m[name] for name in ("map50", "block_rmse") for m in (float32, int8))
    if full_ap is None or small_ap is None or full_error is None or small_error is None:
        return False
    return small_ap >= full_ap - INT8_AP_LOSS and small_error <= full_error * INT8_RMSE_GROWTH


def _tuned(draft: Bundle, precision: Precision, validation: Sequence[LabelledPhoto]) -> tuple[Bundle, Measures]:
    bundle = draft.changed(precision=precision)
    if thresholds := tune_thresholds(Counter.open(bundle, "cpu"), validation):
        bundle = bundle.changed(thresholds=thresholds)
    else:
        print(
            f"{precision}: the validation photos hold too few panicles to tune on, so the thresholds stay as they were."
        )
    return bundle, measure(try_on(Counter.open(bundle, "cpu"), validation))
