"""Flags in every output, and the overlays."""

import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import rasterio
from mosaics import write_mosaic, write_plots
from PIL import Image
from test_areas import from_a_drone, table
from typer.testing import CliRunner

from ricecount.cli.main import app
from ricecount.counting.counter import Counter
from ricecount.counting.flags import MEANINGS
from ricecount.counting.result import Count
from ricecount.detections import Detections
from ricecount.images.photo import Photo
from ricecount.results.overlay import FOUND, overlay_jpeg
from ricecount.service.schemas import Counted

FLAGS = {"1_a.jpg": ["dark"], "1_b.jpg": ["dark", "blurred"], "field.tif": ["overexposed"]}


@pytest.fixture
def counted(monkeypatch, tmp_path, tile):
    """The names of the files that were counted. Each gets the flags above, whatever it shows."""
    names, attempt = [], Counter.attempt

    def flagging(self, job, *more):
        names.append(name := Path(job.name).name)
        return replace(attempt(self, job, *more), flags=FLAGS.get(name))

    monkeypatch.setattr(Counter, "attempt", flagging)
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    for name in ("1_a", "1_b", "2"):
        Path(f"photos/{name}.jpg").write_bytes(from_a_drone(tile[:224, :224]))
    return names


def ricecount(command):
    done = CliRunner().invoke(app, f"{command} --scale 1", catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def marked(jpeg, x, y):
    return np.abs(np.subtract(Image.open(io.BytesIO(jpeg)).getpixel((x, y)), FOUND)).max() < 70


def test_photos_flags_reach_every_table_also_from_stored_records(counted):
    Path("book.csv").write_text("plot,flags\n1,red\n2,blue\n")
    for _ in range(2):
        shown = ricecount("count photos --book book.csv --out out")
        assert shown.count("blurred dark") == 2
        assert f"Flagged dark (2 of 3): the picture is {MEANINGS['dark']}." in shown
        assert [list(row.items())[-1][1] for row in table(Path("out/counts.csv"))] == ["dark", "blurred dark", ""]
        assert [list(row.items())[-2:] for row in table(Path("out/plots.csv"))] == [
            [("book_flags", "red"), ("flags", "blurred dark")],
            [("book_flags", "blue"), ("flags", "")],
        ]
        points = json.loads(Path("out/photos.geojson").read_bytes())["features"]
        assert [point["properties"]["flags"] for point in points] == ["dark", "blurred dark", ""]
        summary = json.loads(Path("out/summary.json").read_bytes())
        assert (summary["flagged"], summary["flags"]) == (2, {"blurred": 1, "dark": 2})
    assert len(counted) == 3

    Path("hand.csv").write_text("file,count\n1_a.jpg,4\n2.jpg,5\n")
    assert "1 of 2 photos are flagged" in ricecount("evaluate photos --counts hand.csv")
    assert [row["flags"] for row in table(Path("evaluation/comparison.csv"))] == ["dark", ""]


def test_a_mosaics_flags_reach_its_plots_maps_and_report(counted, tile):
    write_mosaic(Path("field.tif"), tile)
    write_plots(Path("plots.gpkg"), {"on": (0, 0, 400, 400), "off": (900, 0, 999, 400)})
    ricecount("count field.tif --plots plots.gpkg --out out")
    assert [row["flags"] for row in table(Path("out/plots.csv"))] == ["overexposed", ""]
    for layer in ("plots", "panicles"):
        assert pyogrio.raw.read("out/maps/field.tif.gpkg", layer, columns=["flags"])[3][0][0] == "overexposed"
    with rasterio.open("out/maps/field.tif.density.tif") as density:
        assert density.tags()["flags"] == "overexposed"
    report = Path("out/report.html").read_text(encoding="utf-8")
    assert (report.count(MEANINGS["overexposed"]), report.count("Flagged: overexposed")) == (1, 1)


def test_the_rest_schema_has_flags():
    answer = Count("a.jpg", 9, 9, Detections.certain([]), 1, "m", flags=["grey"]).to_dict()
    assert Counted(**answer).flags == ["grey"]


def test_a_small_view_is_enlarged_and_has_dots_unless_boxes_are_asked_for(tile):
    photo, result = Photo.open(tile[:224, :224]), Count(None, 224, 224, Detections.certain([50, 60, 90, 100]), 1, "m")
    dots, boxes = overlay_jpeg(photo, result), overlay_jpeg(photo, result, "boxes")
    assert Image.open(io.BytesIO(dots)).size == (896, 896)
    assert [marked(jpeg, x, 320) for jpeg in (dots, boxes) for x in (280, 200)] == [True, False, False, True]


def test_another_style_is_drawn_without_counting_again(counted):
    overlay, drawn = Path("out/overlays/2.jpg.jpg"), []
    for option in ("", "--overlay-style boxes", "--no-overlays", "--overlay-style dots"):
        ricecount(f"count photos/2.jpg --out out {option}")
        drawn.append(overlay.read_bytes())
    assert drawn[0] != drawn[1] == drawn[2]
    assert (len(drawn[3]), counted) == (pytest.approx(len(drawn[0]), rel=0.01), ["2.jpg"])
