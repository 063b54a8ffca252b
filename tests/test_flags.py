import cv2
import numpy as np
import pytest
from mosaics import write_mosaic

from ricecount.bundle import Thresholds
from ricecount.counting.flags import flags_of
from ricecount.detections import Detections
from ricecount.images.appearance import Appearance
from ricecount.images.photo import encode_jpeg
from ricecount.images.windows import BLANK

SPOILED = {
    "out of focus": (lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 4), "blurred"),
    "far out of focus": (lambda pixels: encode_jpeg(cv2.GaussianBlur(pixels, (0, 0), 9), 85), "blurred"),
    "shaken across": (lambda pixels: cv2.blur(pixels, (21, 1)), "blurred"),
    "shaken down": (lambda pixels: cv2.blur(pixels, (1, 21)), "blurred"),
    "dark": (lambda pixels: pixels // 5, "dark"),
    "burnt out": (lambda pixels: cv2.convertScaleAbs(pixels, alpha=3.5), "overexposed"),
    "grey": (lambda pixels: cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), "grey"),
    "blue for red": (lambda pixels: pixels[..., ::-1].copy(), "unfamiliar"),
}


def test_an_ordinary_photo_has_no_flags(counter, tile):
    assert "flags" not in counter.count(encode_jpeg(tile, 75)).to_dict()


@pytest.mark.parametrize("scale", ["auto", 1])
@pytest.mark.parametrize("kind", SPOILED)
def test_a_spoiled_photo_is_flagged_with_its_cause(counter, tile, kind, scale):
    spoil, flag = SPOILED[kind]
    assert flag in counter.count(spoil(tile), scale).to_dict()["flags"]


def test_a_mosaic_is_flagged_as_a_photo_is(counter, tile, tmp_path):
    write_mosaic(tmp_path / "dark.tif", tile // 5)
    assert "dark" in counter.count(tmp_path / "dark.tif").flags


def test_blank_ground_hides_no_flag_and_adds_none(tile):
    for pixels, flags in ((tile, None), (tile // 5, ["dark"])):
        padded = np.pad(pixels, [(0, 2000), (0, 2000), (0, 0)], constant_values=BLANK)
        assert flags_of(Appearance.of(padded), Detections.certain([]), Thresholds()) == flags


@pytest.mark.parametrize(("score", "flags"), [(0.33, ["unfamiliar"]), (0.7, None)])
def test_scores_that_barely_pass_are_flagged(tile, score, flags):
    found = Detections(np.zeros((30, 4)), np.full(30, score))
    assert flags_of(Appearance.of(tile), found, Thresholds(score=0.3)) == flags
