import numpy as np
import pytest
from coco_reference import coco_precisions
from scipy.stats import spearmanr

from ricecount.detections import Detections
from ricecount.evaluation.measures import Outcome, count_measures, measure


def noisy_outcome(rng, count):
    corners = rng.uniform(0, 560, (count, 2))
    truth = Detections.certain(np.hstack([corners, corners + rng.uniform(20, 80, (count, 2))]))
    boxes = truth.boxes[rng.integers(count, size=2 * count)] if count else np.array([[5, 5, 50, 50]])
    found = Detections((boxes + rng.uniform(-9, 9, boxes.shape)).astype(np.float32), rng.random(len(boxes)))
    return Outcome("", 640, 640, truth, found.above(0.5), found)


@pytest.mark.parametrize("seed", range(3))
def test_average_precision_agrees_with_pycocotools_uncapped(seed):
    rng = np.random.default_rng(seed)
    outcomes = [noisy_outcome(rng, count) for count in (0, 3, 40, 200)]
    precision, ours = coco_precisions(outcomes), measure(outcomes)
    assert (ours["map50"], ours["map50_95"]) == pytest.approx((precision[0].mean(), precision.mean()), abs=1e-4)


def test_detection_measures_of_a_worked_example():
    truth = Detections.certain([[0, 0, 10, 10], [20, 0, 30, 10], [40, 0, 50, 10], [60, 0, 70, 10]])
    found = Detections.certain([[0, 0, 10, 10], [1, 0, 11, 10], [20, 0, 30, 10]])
    measures = measure([Outcome("", 100, 100, truth, found, found)])
    assert [measures[key] for key in ("precision", "recall", "f1", "accuracy")] == pytest.approx(
        [2 / 3, 2 / 4, 4 / 7, 2 / 5]
    )


def test_count_measures_of_a_worked_example():
    counted, true = np.array([12, 18, 1, 18]), np.array([10, 20, 0, 30])
    expected = {"r2": 1 - 153 / 500, "rmse": (153 / 4) ** 0.5, "mae": 17 / 4, "mape": 70 / 3, "bias": -11 / 4}
    assert count_measures(counted, true) == pytest.approx(expected | {"rank_correlation": spearmanr(counted, true)[0]})


def test_what_the_data_leaves_undefined_is_none():
    nothing = Detections.certain([])
    measures = measure([Outcome("", 100, 100, nothing, nothing, nothing)])
    assert {key for key, value in measures.items() if value is not None} == {
        "photos",
        "panicles",
        "rmse",
        "mae",
        "bias",
        "block_rmse",
    }


def test_errors_that_cancel_over_a_frame_show_in_its_blocks():
    truth, found = Detections.certain([[0, 0, 10, 10]]), Detections.certain([[900, 0, 910, 10]])
    measures = measure([Outcome("", 1280, 640, truth, found, found)] * 8)
    assert (measures["rmse"], measures["block_rmse"]) == (0, 1)


@pytest.mark.parametrize(("photos", "error"), [(16, 0), (4, 0.5**0.5), (2, 0.125**0.5)])
def test_with_few_photos_a_miss_and_a_false_box_do_not_cancel(photos, error):
    truth, found = Detections.certain([(10, 10, 50, 50)]), Detections.certain([(500, 500, 550, 550)])
    assert measure([Outcome("", 640, 640, truth, found, found)] * photos)["block_rmse"] == pytest.approx(error)
