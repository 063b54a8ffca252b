import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ricecount.bundle import Thresholds
from ricecount.counting.merge import merge
from ricecount.detections import Detections
from ricecount.images.windows import BLANK, GRID, SIDE_STEP, Window, cover, cut
from ricecount.overlap import bou, iob, iou, touching_pairs
from ricecount.runtimes.suppress import suppress

seeds = st.integers(0, 10**6)


def scatter(seed, count, side=1000, longest=90):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(0, side - longest, (count, 2))
    boxes = np.hstack([corners, corners + rng.uniform(12, longest, (count, 2))])
    return Detections(boxes.astype(np.float32), rng.uniform(0.3, 1, count).astype(np.float32))


def views(truth, windows):
    """What a perfect network would see in each window."""
    return [truth.shifted(-w.x, -w.y).clipped(w.width, w.height, 0.1) for w in windows]


def in_order(found):
    return found.boxes[np.lexsort(found.boxes.round(2).T)]


@given(st.integers(1, 6000), st.integers(1, 6000), st.integers(64, 2000), st.integers(1, 300))
def test_windows_cover_every_pixel_and_cores_partition_the_image(width, height, longest, overlap):
    windows = cover(width, height, longest, overlap)
    assert len({(w.width, w.height) for w in windows}) == 1
    for length, spans in (
        (width, {(w.x, w.x + w.width, w.core[0], w.core[2]) for w in windows}),
        (height, {(w.y, w.y + w.height, w.core[1], w.core[3]) for w in windows}),
    ):
        starts, stops, core_starts, core_stops = np.array(sorted(spans)).T
        assert starts[0] == 0
        assert length <= stops[-1] < length + (GRID if len(stops) > 1 else SIDE_STEP)
        assert (starts % GRID == 0).all()
        assert (stops[:-1] - starts[1:] >= overlap).all()
        assert (core_stops[:-1] == core_starts[1:]).all()


def test_a_small_image_is_one_window_with_little_padding():
    assert cover(224, 200, 1472, 96) == [Window(0, 0, 224, 224)]
    padded = cut(np.zeros((200, 224, 3), np.uint8), Window(0, 0, 224, 224))
    assert (padded[:200] == 0).all()
    assert (padded[200:] == BLANK).all()


def test_overlap_measures():
    big, small = np.array([[0.0, 0, 10, 10]]), np.array([[6.0, 0, 11, 4]])
    assert (iou(big, small), iob(big, small), bou(big, small)) == pytest.approx((16 / 104, 16 / 20, 100 / 104))


@given(seeds, st.integers(0, 150), st.sampled_from([20, 90, 900]))
def test_touching_pairs_are_those_of_a_full_comparison(seed, count, longest):
    boxes = scatter(seed, count, longest=longest).boxes
    a, b = np.triu_indices(count, 1)
    touch = ((boxes[a, :2] <= boxes[b, 2:]) & (boxes[b, :2] <= boxes[a, 2:])).all(axis=1)
    found = [tuple(sorted(pair)) for pair in zip(*touching_pairs(boxes), strict=True)]
    assert sorted(found) == list(zip(a[touch], b[touch], strict=True))


@given(seeds, st.sampled_from([0.1, 0.4, 0.5, 0.7]))
def test_suppression_is_greedy_nms(seed, max_iou):
    candidates, kept = scatter(seed, 150, side=250), []
    for index in np.argsort(-candidates.scores):
        if not kept or iou(candidates.boxes[kept], candidates.boxes[[index]]).max() <= max_iou:
            kept.append(index)
    assert suppress(candidates, max_iou).scores.tolist() == candidates.scores[kept].tolist()


def test_suppression_has_no_cap():
    corners = np.mgrid[:100, :100].reshape(2, -1).T * 12
    assert len(suppress(Detections.certain(np.hstack([corners, corners + 10])), 0.5)) == 10_000


@given(seeds, st.sampled_from([256, 320, 448, 640]))
def test_merging_perfect_views_gives_back_every_box_whole(seed, longest):
    truth, windows = scatter(seed, 250), cover(1000, 1000, longest, 96)
    np.testing.assert_allclose(
        in_order(merge(windows, views(truth, windows), Thresholds())), in_order(truth), atol=0.01
    )


@given(seeds)
def test_the_merge_does_not_depend_on_order(seed):
    rng, windows = np.random.default_rng(seed), cover(1000, 1000, 384, 64)
    found = [
        Detections(view.boxes + rng.integers(-3, 4, view.boxes.shape) * 0.25, view.scores.round(1))
        for view in views(scatter(seed, 300, longest=140), windows)
    ]
    order = rng.permutation(len(windows))
    shuffled = merge(
        [windows[i] for i in order], [found[i][rng.permutation(len(found[i]))] for i in order], Thresholds()
    )
    np.testing.assert_array_equal(shuffled.boxes, merge(windows, found, Thresholds()).boxes)


SEAM = cover(704, 100, 384, 64)  # two windows that share x from 320 to 384


def test_a_panicle_longer_than_the_overlap_is_put_together():
    truth = Detections.certain([[290, 10, 400, 40]])
    assert merge(SEAM, views(truth, SEAM), Thresholds()).boxes.tolist() == truth.boxes.tolist()


def test_a_whole_box_beats_a_cut_one_with_a_higher_score():
    left, right = views(Detections.certain([[340, 10, 420, 40]]), SEAM)
    merged = merge(SEAM, [left, Detections(right.boxes, right.scores / 2)], Thresholds())
    assert (merged.boxes.tolist(), merged.scores.tolist()) == ([[340, 10, 420, 40]], [0.5])


def test_two_boxes_of_one_window_are_two_panicles_however_they_overlap():
    nested = Detections.certain([[325, 10, 378, 70], [335, 20, 360, 45]])
    assert len(merge(SEAM, views(nested, SEAM), Thresholds())) == 2


def test_a_panicle_that_each_window_puts_across_the_seam_counts_once():
    left, right = Detections.certain([[338, 10, 368, 40]]), Detections.certain([[16, 10, 46, 40]])
    assert len(merge(SEAM, [left, right], Thresholds())) == 1
