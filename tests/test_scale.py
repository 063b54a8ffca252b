import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ricecount
from ricecount.bundle import Geometry
from ricecount.counting.scale import NOTHING_SEEN, PATCH, Look, patchwork, scale_for_picture, steps_between
from ricecount.datasets.paddy.field import Field
from ricecount.datasets.simulate import simulate
from ricecount.errors import TooCoarseError
from ricecount.evaluation.matching import match
from ricecount.images.photo import Photo, encode_jpeg

GEOMETRY = Geometry(scale=1, typical_length=48, long_length=96)


@pytest.fixture(scope="module")
def close_up():
    return simulate(1900, 1500, 210, seed=5)[:2]


def test_the_default_model_finds_simulated_panicles(paddy):
    found = ricecount.load().count(paddy[0])
    assert found.model.startswith("rice ")
    assert found.count == pytest.approx(len(paddy[1]), rel=0.15)
    assert match(found.detections, paddy[1], [0.5]).sum() > 0.7 * len(paddy[1])


@pytest.mark.parametrize(("factor", "scale"), [(2, 0.125), (1, 0.25), (0.5, 0.5), (0.25, 1), (0.125, 2)])
def test_any_flying_height_gives_the_same_count(counter, close_up, factor, scale):
    found = counter.count(encode_jpeg(Photo.open(close_up[0]).pixels(factor)))
    assert (found.scale, found.note) == (scale, None)
    assert found.count == pytest.approx(len(close_up[1]), rel=0.2)


def test_the_reported_scale_gives_the_same_boxes_when_it_is_given(counter, paddy, close_up):
    for jpeg in map(encode_jpeg, (paddy[0], close_up[0])):
        found = counter.count(jpeg)
        assert counter.count(jpeg, found.scale).to_dict() == found.to_dict()


def test_a_ground_resolution_means_one_scale_whatever_the_picture_shows(counter, tile, close_up):
    assert [counter.count(pixels, gsd_mm=0.5).scale for pixels in (tile, close_up[0])] == [0.25, 0.25]


def test_too_coarse_a_resolution_is_refused_unless_a_scale_is_given(counter, tile):
    with pytest.raises(TooCoarseError, match=r"at 20 mm a pixel.*Fly lower"):
        counter.count(tile, gsd_mm=20)
    assert counter.count(tile, 1, gsd_mm=20).count


def test_leaves_count_next_to_nothing_and_bare_ground_gets_a_note(counter):
    leaves, ground = (counter.count(simulate(640, 480, 56, 2, f)[0]) for f in (Field(headed=0), Field(tillers=0)))
    assert (leaves.count <= 2, ground.count, ground.note) == (True, 0, NOTHING_SEEN)


@given(st.floats(13, 700), st.sampled_from([0.25, 0.5, 1]))
def test_the_search_ends_where_panicles_have_about_the_working_length(length, first):
    def look_at(scale):
        return Look(0.2 / (1 + np.log2(length * scale / 48) ** 4), length * scale)

    scale, note = scale_for_picture(GEOMETRY, look_at, steps_between(GEOMETRY, 1 / 32, 4), first)
    assert (0.6 < length * scale / 48 < 1.6, note) == (True, None)


@pytest.mark.parametrize(
    "looks",
    [
        {0.5: Look(0.002, 36), 1: Look(0.005, 51), 2: Look(0.01, 70), 4: Look(0.033, 52)},  # only blur at 4
        {1: Look(0.08, 36), 2: Look(0.05, 69)},  # short panicles, which are clearer as they are
    ],
)
def test_an_enlargement_that_shows_no_more_panicles_is_not_taken(looks):
    assert scale_for_picture(GEOMETRY, looks.get, list(looks), 1) == (1, None)


def test_specks_that_vanish_when_enlarged_are_not_counted():
    looks = {0.5: Look(0.3, 14), 1: Look(0, 0), 2: Look(0, 0)}  # as in a young crop
    assert scale_for_picture(GEOMETRY, looks.get, list(looks), 1) == (2, NOTHING_SEEN)


def test_panicles_of_a_few_pixels_are_refused():
    with pytest.raises(TooCoarseError, match="about 6 pixels long"):
        scale_for_picture(GEOMETRY, lambda scale: Look(0.01 * scale, 6 * scale), [1, 2, 4], 1)


@given(st.integers(1, 9000), st.integers(1, 9000), st.integers(1, 4))
def test_patches_lie_in_the_picture_and_apart(width, height, across):
    taken = []

    def patch(window):
        taken.append(window)
        return np.zeros((window.height, window.width, 3), np.uint8)

    picture, filled = patchwork(patch, width, height, across)
    assert (picture.shape, filled) == ((across * PATCH, across * PATCH, 3), (picture[..., 0] == 0).sum())
    assert all(w.x >= 0 and w.y >= 0 and w.box[2] <= width and w.box[3] <= height for w in taken)
    assert np.diff(sorted({w.x for w in taken})).min(initial=PATCH) >= taken[0].width
