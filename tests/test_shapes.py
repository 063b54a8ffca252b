"""Window shapes, and what OpenVINO compiles and keeps for them."""

import os
from itertools import product

import numpy as np
import pytest

import ricecount
from ricecount.images import windows
from ricecount.runtimes import openvino

SIZES = [(300 + 130 * step, 1000 - 110 * step) for step in range(6)]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(openvino, "COMPILATIONS", tmp_path)
    return tmp_path


def test_pictures_of_many_sizes_share_few_shapes_and_a_frame_is_not_padded(counter):
    firsts = [counter.windows(*size)[0] for size in product(range(300, 1000, 17), repeat=2)]
    assert len({(window.width, window.height) for window in firsts}) <= 36
    assert counter.windows(5472, 3648)[-1].box[2:] == (5472, 3648)


def test_the_padding_hardly_changes_counts(counter, paddy, monkeypatch):
    def total():
        return sum(counter.count(paddy[0][:height, :width].copy(), 1).count for height, width in SIZES[2:5])

    padded = total()
    monkeypatch.setattr(windows, "SIDE_STEP", windows.GRID)
    assert padded == pytest.approx(total(), rel=0.02)
    assert padded > 30


def test_a_shape_is_compiled_once_it_is_much_used_and_the_boxes_stay_the_same(paddy, cache, monkeypatch):
    if openvino.may_have_amx():
        pytest.skip("this processor compiles every shape")
    counter, cuts = ricecount.load("wheat", "cpu"), [paddy[0][:height, :width].copy() for height, width in SIZES]
    first = [counter.count(pixels, 1, 0.05).to_dict() for pixels in cuts]
    assert all(result["count"] for result in first)
    assert len(list(cache.iterdir())) == openvino.FIRST_SHAPES + 1
    monkeypatch.setattr(openvino, "MUCH_USED", 0)
    assert [counter.count(pixels, 1, 0.05).to_dict() for pixels in cuts] == first
    assert len(list(cache.iterdir())) == len(SIZES) + 1


def test_the_cache_loses_its_oldest_files(cache, monkeypatch):
    monkeypatch.setattr(openvino, "CACHE_BYTES", 5 * 2**20)
    for age in range(1, 9):
        (old := cache / f"{age}.blob").write_bytes(bytes(2**20))
        os.utime(old, (1000 - age, 1000 - age))
    ricecount.load("wheat", "cpu").count(np.zeros((64, 64, 3), np.uint8), 1)
    assert sum(path.stat().st_size for path in cache.iterdir()) <= 5 * 2**20
    assert (cache / "1.blob").exists()
    assert not (cache / "8.blob").exists()
