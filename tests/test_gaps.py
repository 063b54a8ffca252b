"""The same pixels give one count and one density, however they and their gaps are stored."""

import json

import numpy as np
import pytest
import rasterio
import shapely
from hypothesis import given
from hypothesis import strategies as st
from mosaics import write_mosaic
from PIL import Image
from test_areas import table
from typer.testing import CliRunner

from ricecount.cli.main import app
from ricecount.images.gaps import outline_gaps
from ricecount.images.mosaic import Mosaic
from ricecount.images.photo import Photo
from ricecount.images.windows import Window
from ricecount.service.work import CountRequest, answer

SEEN = np.ones((420, 530, 1), np.uint8)
SEEN[:, 400:] = SEEN[100:200, 100:200] = 0


@pytest.fixture(scope="module")
def shadowed(tile):
    """With specks of full black, as deep shadows are."""
    return tile * (tile.max(axis=2, keepdims=True) > np.percentile(tile.max(axis=2), 8))


@pytest.mark.parametrize(
    "kind", ["alpha", "undeclared alpha", "mask", "nodata", "black", "white", "deep white", "png", "plain tiff"]
)
def test_gaps_are_neither_counted_nor_part_of_the_area(counter, tile, tmp_path, kind):
    field, path = tile.clip(1, 254), tmp_path / "field.tif"
    with_alpha, on_white = np.dstack([field, 255 * SEEN]), np.where(SEEN, field, np.uint8(255))
    if kind.endswith("alpha"):
        write_mosaic(path, with_alpha, photometric="RGB", alpha="YES" if kind == "alpha" else "UNSPECIFIED")
    elif kind == "mask":
        with rasterio.open(write_mosaic(path, field), "r+") as file:
            file.write_mask(255 * SEEN[..., 0])
    elif kind in ("nodata", "black"):
        write_mosaic(path, field * SEEN, nodata=0 if kind == "nodata" else None)
    elif kind.endswith("white"):
        write_mosaic(path, on_white if kind == "white" else np.where(SEEN, field * np.uint16(16), np.uint16(65535)))
    else:
        Image.fromarray(with_alpha if kind == "png" else on_white).save(
            path := path.with_suffix(f".{kind.split()[-1]}")
        )
    found, expected = counter.count(path, 1, gsd_mm=2), counter.count(with_alpha, 1, gsd_mm=2)
    assert found.area_m2 == pytest.approx(SEEN.sum() * 0.002**2, rel=1e-4)
    assert (found.boxes.tolist(), found.at_edge) == (expected.boxes.tolist(), expected.at_edge)
    assert 0 < found.detections.centres[:, 0].max() <= 400


def test_a_mask_that_came_after_the_overviews_holds_at_their_scale(tile, tmp_path):
    with rasterio.open(write_mosaic(tmp_path / "field.tif", tile), "r+") as file:
        file.build_overviews([2])
        file.write_mask(255 * SEEN[..., 0])
    assert Mosaic.open(tmp_path / "field.tif").read(Window(0, 0, 265, 210), 0.5)[1].mean() == (SEEN == 0).mean()


def test_a_panicle_that_a_gap_cuts_counts_half_as_at_the_border(counter, tile):
    cropped = counter.count(tile[:, :384], 1, gsd_mm=2)
    hidden = counter.count(
        np.dstack([tile, np.where(np.arange(530) < 384, 255, 0) * np.ones((420, 1))]).astype("u1"), 1, gsd_mm=2
    )
    assert hidden.area_m2 == cropped.area_m2
    assert (hidden.boxes[:, 2] > 383).any()
    assert hidden.at_edge == pytest.approx(cropped.at_edge, abs=2)


@pytest.mark.parametrize("scale", [1, 0.7])
def test_declaring_nodata_leaves_shadows_as_they_are(shadowed, tmp_path, scale):
    mosaic = Mosaic.open(write_mosaic(tmp_path / "field.tif", shadowed[20:, 20:], nodata=0))
    pixels, missing = mosaic.read(Window(0, 0, *mosaic.size_at(scale)), scale)
    assert (shadowed == 0).all(axis=2).mean() > 0.05 > 50 * missing.mean()
    assert (pixels != Photo.open(shadowed[20:, 20:]).pixels(scale)).mean() < 0.002


@pytest.mark.parametrize("scale", [0.3, 0.77, 1, 1.4])
def test_a_mosaic_that_is_read_in_parts_has_a_photos_pixels(tile, tmp_path, monkeypatch, scale):
    monkeypatch.setattr("ricecount.images.mosaic.PIXELS_A_READ", 20_000)
    field = np.where(SEEN, tile.clip(1, 254), np.uint8(255))
    window, expected = Window(40, 30, 2000, 2000), Photo.open(np.dstack([field, 255 * SEEN])).pixels(scale)
    pixels = Mosaic.open(write_mosaic(tmp_path / "field.tif", field)).read(window, scale)[0]
    assert np.abs(pixels.astype(int) - expected[window.slices]).max() <= 1


@given(st.lists(st.tuples(*[st.integers(0, 30)] * 2, *[st.integers(6, 20)] * 2), max_size=6))
def test_the_outlines_of_gaps_cover_their_pixels(boxes):
    missing = np.zeros((40, 40), bool)
    for box in boxes:
        missing[Window(*box).slices] = True
    shapes = shapely.from_wkb(outline_gaps(missing, (5, 7), (2, 3)))
    rows, columns = np.indices(missing.shape) + 0.5
    assert (shapely.contains_xy(shapely.union_all(shapes), (columns + 5) * 2, (rows + 7) * 3) == missing).all()


@pytest.mark.parametrize("scale", ["auto", 0.8])
def test_every_way_in_gives_one_count_and_one_density(counter, tile, tmp_path, monkeypatch, scale):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ricecount.load", lambda *_: counter)
    pixels, options = np.dstack([tile, 255 * SEEN]), {"scale": scale, "gsd_mm": 2, "region": "0,0,450,420"}
    (tmp_path / "in").mkdir()
    Image.fromarray(pixels).save(photo := tmp_path / "in/photo.png")
    files = [photo, write_mosaic(tmp_path / "in/mosaic.tif", pixels, photometric="RGB", alpha="YES")]
    for file in files:
        file.with_suffix(".txt").write_text("0 0.5 0.5 0.1 0.1\n")
    given = f"--scale {scale} --gsd-mm 2 --region 0,0,450,420"
    shown = CliRunner().invoke(app, f"count in --json {given}", catch_exceptions=False).stdout
    CliRunner().invoke(app, f"evaluate in --out measured {given}", catch_exceptions=False)
    results = [
        *map(json.loads, shown.splitlines()),
        *(row | {"count": row["counted"]} for row in table(tmp_path / "measured/comparison.csv")),
        *(counter.count(file, **options).to_dict() for file in files),
        *(json.loads(answer(counter, CountRequest(None, file.read_bytes(), options)).body) for file in files),
    ]
    figures = [[float(result[name]) for name in ("count", "at_edge", "per_m2")] for result in results]
    assert figures == [pytest.approx(figures[0], rel=1e-4)] * 8
    assert figures[0][0] > 5
    assert json.loads(answer(counter, CountRequest(None, files[1].read_bytes(), {"scale": 1})).body)["area_m2"]
