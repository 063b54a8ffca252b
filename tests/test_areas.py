"""Densities and regions of photos."""

import csv
import io
import json

import numpy as np
import pytest
from conftest import run
from PIL import ExifTags, Image

from ricecount.counting.density import with_density
from ricecount.counting.ground import Ground
from ricecount.counting.result import Count
from ricecount.detections import Detections
from ricecount.errors import ImageError, SettingError

Tag = ExifTags.Base


def from_a_drone(pixels, pitch=-90, xmp="", software="v01.07", **lens):
    """As a Phantom 4 Pro writes it: an 8.8 mm lens over a sensor 13.2 mm wide, 30 m above take-off."""
    exif, file = Image.Exif(), io.BytesIO()
    tags = {"FocalLength": 8.8, "FocalLengthIn35mmFilm": 24} | lens
    exif[ExifTags.IFD.Exif] = {Tag[name]: value for name, value in tags.items() if value}
    exif[ExifTags.IFD.GPSInfo] = {1: "S", 2: (12.0, 30.0, 0.0), 3: "W", 4: (55.0, 15.0, 0.0)}
    exif[Tag.Software] = software
    gimbal = "" if pitch is None else f'drone-dji:GimbalPitchDegree="{pitch}"'
    xmp = f'<x drone-dji:RelativeAltitude="+30.0" {gimbal} {xmp}/>'.encode()
    Image.fromarray(pixels).save(file, "JPEG", quality=95, exif=exif, xmp=xmp)
    return file.getvalue()


def table(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(("width", "height", "ground"), [(600, 400, 1.5), (640, 360, 1.5), (600, 450, 4 / 3)])
def test_a_height_and_the_lens_give_the_area_of_any_picture_shape(counter, paddy, width, height, ground):
    found = counter.count(from_a_drone(paddy[0][:height, :width]), height_m=1)
    assert found.area_m2 == pytest.approx(ground**2 * height / width, rel=0.005)
    assert (found.latitude, found.longitude) == (-12.5, -55.25)


def test_the_recorded_altitude_never_gives_an_area(counter, tile):
    assert counter.count(from_a_drone(tile)).per_m2 is None


@pytest.mark.parametrize(
    ("camera", "cause"),
    [
        ({"pitch": -60}, "30° from straight down"),
        ({"FocalLength": 0, "FocalLengthIn35mmFilm": 0}, "names no lens"),
        ({"ExifImageWidth": 5472, "ExifImageHeight": 3648}, "cropped"),
        ({"DigitalZoomRatio": 2}, "zoomed"),
    ],
)
def test_a_photo_that_cannot_have_an_area_is_counted_and_says_why(counter, tile, camera, cause):
    found = counter.count(from_a_drone(tile, **camera), height_m=1)
    assert (found.count > 0, found.area_m2, cause in found.note) == (True, None, True)


def test_a_panicle_that_the_edge_cuts_is_half_in_a_density():
    found = Detections.certain([(0, 20, 30, 50), (40, 40, 70, 70), (160, 70, 200, 100)])
    result = with_density(Count(None, 200, 100, found, 1, "m"), Ground(gsd_mm=5), None)
    assert (result.count, result.area_m2, result.at_edge, result.per_m2) == (3, 0.5, 2, 4)


def test_regions_that_tile_a_photo_share_out_its_panicles_and_its_area(counter, tile):
    whole = counter.count(tile, gsd_mm=2)
    halves = [counter.count(tile, gsd_mm=2, region=f"0,0 530,420 {corner}") for corner in ("530,0", "0,420")]
    assert min(half.count for half in halves) > 0
    assert sum(half.count for half in halves) == whole.count
    assert [half.area_m2 for half in halves] == [pytest.approx(whole.area_m2 / 2)] * 2


def test_a_quadrat_takes_the_area_that_is_given_and_the_centre_is_a_quarter(counter, tile):
    quadrat = counter.count(tile, region=np.array([132.5, 105, 397.5, 315]), area_m2=0.25)
    assert quadrat.per_m2 == 4 * quadrat.count > 0
    assert counter.count(tile, region="center").boxes.tolist() == quadrat.boxes.tolist()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"region": "1,2,3"}, "the region must be"),
        ({"region": "0,0,900,100"}, "outside the picture"),
        ({"region": "0,0 99,99 99,0 0,99"}, "crosses itself"),
        ({"region": "nan,0,9,9"}, "region"),
        ({"gsd_mm": 2, "height_m": 3}, "not both"),
        ({"gsd_mm": float("nan")}, "gsd_mm"),
        ({"area_m2": 0}, "area_m2"),
    ],
)
def test_a_wrong_region_or_size_is_refused(counter, tile, options, cause):
    with pytest.raises((SettingError, ImageError), match=cause):
        counter.count(tile, **options)


def test_a_flight_gets_its_places_and_a_density_weighted_by_area(tmp_path, paddy):
    for name, pixels, pitch in (("a", paddy[0][:300, :400], -90), ("b", paddy[0][:900], -89), ("c", paddy[0][:300], 0)):
        (tmp_path / f"{name}.jpg").write_bytes(from_a_drone(pixels, pitch))
    done = run("ricecount", "count", ".", "--gsd-mm", 2, "--out", "out", cwd=tmp_path)
    *level, oblique = table(tmp_path / "out/counts.csv")
    areas, densities = np.array([(row["area_m2"], row["per_m2"]) for row in level], float).T
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["per_m2"] == pytest.approx(np.average(densities, weights=areas), rel=1e-5)
    assert (summary["with_area"], oblique["per_m2"], oblique["latitude"]) == (2, "", "-12.5")
    assert "c.jpg: no area" in done.stderr
    points = json.loads((tmp_path / "out/photos.geojson").read_text())["features"]
    assert [point["geometry"]["coordinates"] for point in points] == [[-55.25, -12.5]] * 3


def test_each_photo_takes_its_own_region_from_a_table(flight, counter):
    rows = ["file;region;area_m2", "a.jpg;50,50,300,300;0,25", "田 1/a.JPG;centre;"]
    (flight / "quadrats.csv").write_text("\n".join(rows), encoding="utf-8")
    command = ("ricecount", "count", ".", "--regions", "quadrats.csv", "--json")
    assert "no row for =1+1.jpeg" in run(*command, cwd=flight, status=1).stderr
    (flight / "=1+1.jpeg").unlink()
    first, second = map(json.loads, run(*command, cwd=flight).stdout.splitlines())
    assert first["per_m2"] == counter.count(flight / "a.jpg", region="50,50,300,300", area_m2=0.25).per_m2
    assert (second["region"][0], second["per_m2"]) == ([125, 95], None)
