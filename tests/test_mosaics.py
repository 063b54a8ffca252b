from dataclasses import replace

import numpy as np
import pytest
import rasterio
from mosaics import UTM, placed, write_mosaic
from PIL import Image

from ricecount.errors import ImageError
from ricecount.evaluation.matching import match
from ricecount.images.mosaic import Mosaic
from ricecount.images.photo import Photo

FEET = "+proj=tmerc +lon_0=117 +datum=WGS84 +units=us-ft"


@pytest.fixture(scope="module")
def field(paddy):
    return paddy[0][:700, :900]


@pytest.fixture(scope="module")
def expected(counter, field):
    return counter.count(field, gsd_mm=2)


def with_band(pixels, band):
    return np.dstack([pixels, np.broadcast_to(band, pixels.shape[:2]).astype(pixels.dtype)])


@pytest.mark.parametrize(
    "profile", [{}, {"tiled": True, "compress": "deflate", "BIGTIFF": "YES"}, {"driver": "COG"}, {"interleave": "band"}]
)
def test_a_mosaic_of_several_windows_gives_the_boxes_of_its_pixels(counter, paddy, tmp_path, profile):
    found = counter.count(write_mosaic(tmp_path / "field.tif", paddy[0], **profile))
    assert np.array_equal(found.boxes, counter.count(paddy[0], gsd_mm=2).boxes)


@pytest.mark.parametrize("crs", ["EPSG:32650", "EPSG:4326", "EPSG:3857", FEET])
def test_areas_are_true_square_metres_in_any_crs(counter, field, expected, tmp_path, crs):
    found = counter.count(write_mosaic(tmp_path / "field.tif", field, crs=crs))
    assert (found.area_m2, found.per_m2) == pytest.approx((1.8 * 1.4, expected.per_m2), rel=1e-4)


@pytest.mark.parametrize("gain", [257, 16, 1])
def test_sixteen_bits_count_like_eight_however_much_of_them_is_used(counter, field, expected, tmp_path, gain):
    found = counter.count(write_mosaic(tmp_path / "field.tif", field.astype(np.uint16) * gain))
    assert np.array_equal(found.boxes, expected.boxes)


@pytest.mark.parametrize("overviews", [[], [2, 4]])
def test_a_finer_mosaic_is_reduced_as_it_is_read(counter, field, tmp_path, overviews):
    with rasterio.open(write_mosaic(tmp_path / "field.tif", field.repeat(2, 0).repeat(2, 1), gsd_mm=1), "r+") as file:
        file.build_overviews(overviews)
    found, expected = counter.count(tmp_path / "field.tif", 0.5), counter.count(field, 1, gsd_mm=2)
    assert found.per_m2 == pytest.approx(expected.per_m2, rel=0.08)
    assert match(found.detections.scaled(0.5, 0.5), expected.detections, [0.7]).sum() > 0.85 * expected.count


def test_strips_give_the_boxes_and_the_area_of_a_photo(counter, field, tmp_path):
    pixels = with_band(field, 255 * (np.add(*np.indices(field.shape[:2])) > 600))
    small, path = replace(counter, window=256), write_mosaic(tmp_path / "a.tif", pixels, photometric="RGB", alpha="YES")
    found, expected = small.count(path, 1), small.count(pixels, 1, gsd_mm=2)
    assert np.array_equal(found.boxes, expected.boxes)
    assert found.area_m2 == pytest.approx(np.count_nonzero(pixels[..., 3]) * 0.002**2, rel=1e-3)


@pytest.mark.parametrize("dtype", ["uint16", "float32"])
def test_a_glint_does_not_darken_a_deep_mosaic(field, tmp_path, dtype):
    deep = field.astype(dtype) * 16
    deep[:20, :20] = 60_000
    assert np.array_equal(Mosaic.open(write_mosaic(tmp_path / "field.tif", deep)).pixels(1)[20:], field[20:])
    assert np.array_equal(Photo.open(deep.astype(np.uint16)).pixels()[20:], field[20:])


def test_a_mosaic_past_the_limit_is_refused_before_it_is_read(counter, tmp_path):
    layout = {"tiled": True, "blockxsize": 8192, "blockysize": 8192, "sparse_ok": True, "BIGTIFF": "YES"}
    rasterio.open(tmp_path / "vast.tif", "w", "GTiff", 10**6, 10**6, 3, UTM, placed(2), "uint8", **layout).close()
    with pytest.raises(ImageError, match="over the limit of 100,000 megapixels"):
        counter.count(tmp_path / "vast.tif")


def test_bands_are_found_by_name_or_asked_for(counter, field, expected, tmp_path):
    five = with_band(with_band(field[..., ::-1], field[..., 0]), field[..., 1])
    named = write_mosaic(tmp_path / "named.tif", five, descriptions=("Blue", "Green", "Red", "Red edge", "NIR"))
    plain = write_mosaic(tmp_path / "plain.tif", five)
    with pytest.raises(ImageError, match="say which are red, green and blue"):
        counter.count(plain)
    with pytest.raises(ImageError, match="it has 5 bands"):
        counter.count(plain, bands="9,2,1")
    assert counter.count(named).count == counter.count(plain, bands="3,2,1").count == expected.count


def test_a_tiff_without_a_crs_has_no_area_until_it_is_given_one(counter, field, expected, tmp_path):
    Image.fromarray(field).save(path := tmp_path / "field.tif")
    assert (counter.count(path).per_m2, counter.count(path, gsd_mm=2).per_m2) == (None, expected.per_m2)


def test_what_cannot_be_counted_is_refused_with_its_cause(counter, field, tmp_path):
    cut = write_mosaic(tmp_path / "cut.tif", field, driver="COG")
    cut.write_bytes(cut.read_bytes()[:-200_000])
    faults = {
        cut: "truncated or damaged",
        write_mosaic(tmp_path / "reflectance.tif", (field / 255).astype(np.float32)): "float32 pixels",
        write_mosaic(tmp_path / "high.tif", field, gsd_mm=25): "too coarse",
    }
    for path, cause in faults.items():
        with pytest.raises(ImageError, match=cause):
            counter.count(path)
