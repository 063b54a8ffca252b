import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ricecount
from ricecount.bundle import Geometry
from ricecount.counting.scale import AIM, NOTHING_SEEN, PATCH, Look, choose_scale, patchwork, steps_between
from ricecount.datasets.paddy.field import Field
from ricecount.datasets.simulate import simulate
from ricecount.errors import TooCoarseError
from ricecount.evaluation.matching import match
from ricecount.images.photo import Photo, encode_jpeg

GEOMETRY = Geometry(scale=1, typical_length=48, long_length=96)
STEPS = steps_between(GEOMETRY, 1 / 32, 4)


@pytest.fixture(scope="module")
def close_up():
    return simulate(1900, 1500, 210, seed=5)[:2]


def test_the_default_model_finds_simulated_panicles(paddy):
    found = ricecount.load().count(paddy[0])
    assert found.model.startswith("rice ")
    assert found.count == pytest.approx(len(paddy[1]), rel=0.15)
    assert match(found.detections, paddy[1], [0.5]).sum() > 0.7 * len(paddy[1])


@pytest.mark.parametrize("factor", [2, 1, 0.71, 0.43, 0.25, 0.125])
def test_any_flying_height_gives_the_same_count(counter, close_up, factor):
    found = counter.count(encode_jpeg(Photo.open(close_up[0]).pixels(factor)))
    length = np.median(close_up[1].sizes.max(axis=1)) * factor * found.scale
    assert 1 / 1.5 < length / (counter.geometry.typical_length * AIM) < 1.5
    assert (found.count, found.note) == (pytest.approx(len(close_up[1]), rel=0.2), None)


def test_the_reported_scale_gives_the_same_boxes_when_it_is_given(counter, paddy, close_up):
    for jpeg in map(encode_jpeg, (paddy[0], close_up[0])):
        found = counter.count(jpeg)
        assert counter.count(jpeg, found.scale).to_dict() == found.to_dict()


def test_no_ground_resolution_moves_the_count_far(counter, close_up):
    counts = [counter.count(close_up[0], gsd_mm=gsd_mm).count for gsd_mm in np.geomspace(0.2, 2, 9)]
    assert max(counts) <= 1.08 * min(counts)


def test_too_coarse_a_resolution_is_refused_unless_a_scale_is_given(counter, tile):
    with pytest.raises(TooCoarseError, match=r"at 20 mm a pixel.*Fly lower"):
        counter.count(tile, gsd_mm=20)
    assert counter.count(tile, 1, gsd_mm=20).count


def test_leaves_count_next_to_nothing_and_bare_ground_gets_a_note(counter):
    leaves = [counter.count(simulate(640, 480, 56, seed, Field(headed=0))[0]).count for seed in range(2, 8)]
    assert np.mean(leaves) < 0.05 * len(simulate(640, 480, 56, 2, Field())[1])
    ground = counter.count(simulate(640, 480, 56, 2, Field(tillers=0))[0])
    assert (ground.count, ground.note) == (0, NOTHING_SEEN)


def looks_at(length, clearest=0.2):
    """A network that is surest at the working length, and whose boxes lean towards that length."""

    def look_at(scale):
        octaves = np.log2(length * scale / 48)
        return Look(clearest * np.exp(-(octaves**2)), 48 * 2 ** (0.85 * octaves))

    return look_at


@given(st.floats(13, 700), st.floats(0.05, 4), st.sampled_from([0.25, 1]), st.sampled_from([0.03, 0.2]))
def test_panicles_end_near_the_working_length_whatever_was_expected(length, expected, first, clearest):
    scale, note = choose_scale(GEOMETRY, looks_at(length, clearest), STEPS, expected, first)
    assert (0.75 < length * scale / 48 < 1.6, note) == (True, None)


@given(st.floats(13, 600), st.floats(0.05, 4))
def test_a_small_change_of_length_or_resolution_moves_the_scale_little(length, expected):
    near = [(length, expected), (length * 1.03, expected), (length, expected * 1.03)]
    scales = [choose_scale(GEOMETRY, looks_at(size), STEPS, prior, prior)[0] for size, prior in near]
    assert max(scales) / min(scales) < 1.2


def test_pictures_that_agree_with_a_ground_resolution_share_its_scale():
    scales = {choose_scale(GEOMETRY, looks_at(length), STEPS, 0.3, 0.3)[0] for length in (155, 175, 200)}
    assert list(scales) == [pytest.approx(0.3, rel=0.05)]


@pytest.mark.parametrize("true", [0.01, 0.004])
def test_the_blur_of_an_enlargement_does_not_outweigh_a_few_clear_panicles(true):
    looks = {0.5: Look(0.002, 36), 1: Look(true, 53), 2: Look(0.004, 70), 4: Look(0.027, 52)}
    assert choose_scale(GEOMETRY, looks.get, list(looks), 1, 1) == (1, None)


def test_what_shows_faintly_and_only_when_much_enlarged_is_not_taken_for_panicles():
    looks = {1: Look(0, 0), 2: Look(0.0002, 30), 4: Look(0.007, 64)}  # a real paddy at jointing
    assert choose_scale(GEOMETRY, looks.get, list(looks), 1, 1) == (1, NOTHING_SEEN)


def test_a_picture_without_panicles_keeps_the_expected_scale():
    assert choose_scale(GEOMETRY, lambda _: Look(0, 0), STEPS, 0.5, 0.5) == (0.5, NOTHING_SEEN)


def test_panicles_of_a_few_pixels_are_refused():
    with pytest.raises(TooCoarseError, match="about 6 pixels long"):
        choose_scale(GEOMETRY, lambda scale: Look(0.015 * scale**2, 6 * scale), [1, 2, 4], 1, 1)


@given(st.integers(1, 9000), st.integers(1, 9000), st.integers(1, 4))
def test_patches_lie_in_the_picture_and_apart(width, height, across):
    taken = []

    def patch(window):
        taken.append(window)
        return np.zeros((window.height, window.width, 3), np.uint8)

    picture, filled = patchwork(patch, width, height, across)
    assert (max(picture.shape) <= across * PATCH, filled) == (True, (picture[..., 0] == 0).sum())
    assert all(w.x >= 0 and w.y >= 0 and w.box[2] <= width and w.box[3] <= height for w in taken)
    assert np.diff(sorted({w.x for w in taken})).min(initial=9000) >= taken[0].width


def test_young_panicles_that_stay_short_when_enlarged_are_counted():
    looks = {1: Look(0, 0), 2: Look(0.0002, 26), 4: Look(0.011, 33)}  # a real paddy at heading
    assert choose_scale(GEOMETRY, looks.get, list(looks), 1, 1) == (4, None)


def test_an_expected_scale_that_proves_far_off_is_not_heeded():
    scales = [choose_scale(GEOMETRY, looks_at(110), STEPS, prior, prior)[0] for prior in (0.2, 1.2)]
    assert max(scales) / min(scales) < 1.15
