import numpy as np
import pytest
import rasterio
from mosaics import write_mosaic
from PIL import Image

from ricecount.errors import ImageError
from ricecount.evaluation.matching import match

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


def test_a_finer_mosaic_is_reduced_as_it_is_read(counter, field, expected, tmp_path):
    found = counter.count(write_mosaic(tmp_path / "field.tif", field.repeat(2, 0).repeat(2, 1), gsd_mm=1))
    assert (found.scale, found.per_m2) == (0.5, pytest.approx(expected.per_m2, rel=0.01))
    assert match(found.detections.scaled(0.5, 0.5), expected.detections, [0.9]).sum() == expected.count


@pytest.mark.parametrize("kind", ["alpha", "undeclared alpha", "nodata", "mask"])
def test_gaps_are_neither_counted_nor_part_of_the_area(counter, field, expected, tmp_path, kind):
    seen = np.ones(field.shape[:2], np.uint8)
    seen[:, 600:] = seen[100:300, 100:200] = 0
    path = tmp_path / "field.tif"
    if kind == "nodata":
        write_mosaic(path, field.clip(1) * seen[..., None], nodata=0)
    elif kind == "mask":
        with rasterio.open(write_mosaic(path, field), "r+") as file:
            file.write_mask(255 * seen)
    else:
        declared = {"alpha": "YES" if kind == "alpha" else "UNSPECIFIED"}
        write_mosaic(path, with_band(field, 255 * seen), photometric="RGB", **declared)
    found = counter.count(path)
    assert found.area_m2 == pytest.approx(seen.sum() * 0.002**2, rel=1e-4)
    assert found.count == pytest.approx(
        np.count_nonzero(seen[*expected.detections.centres.astype(int).T[::-1]]), rel=0.1
    )
    assert found.detections.centres[:, 0].max() <= 600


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
