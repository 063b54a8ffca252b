import csv
import json
import shutil
import tarfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import rasterio
import shapely
from conftest import ROOT, run
from flights import CORNER, SHRINK, UTM, Canopy, Lens, fly, moved, write_metashape, write_odm, write_pix4d
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from servers import dask_cluster

import ricecount
from ricecount.counting.jobs import Job
from ricecount.counting.options import Options
from ricecount.errors import FieldError, SettingError
from ricecount.flights.surface import canopy_plane
from ricecount.images.photo import Photo, encode_jpeg
from ricecount.trial.trial import Trial

GSD_MM = 1.8
PLOTS = {f"p{n}": (x, y, x + 330, y + 250) for n, (x, y) in enumerate((x, y) for y in (330, 670) for x in (300, 760))}
PLOT_M2 = 330 * 250 * (GSD_MM / 1000) ** 2


@dataclass(frozen=True)
class Flown:
    folder: Path
    canopy: Canopy
    shots: list

    @property
    def photos(self):
        return self.folder / "photos"

    @property
    def files(self):
        names = {"plots": "plots.gpkg", "cameras": "reconstruction.json", "surface": "dsm.tif"}
        return {key: self.folder / name for key, name in names.items()}

    def count(self, counter, out=None, **more):
        return Trial(out).count(self.photos, counter, **{"overlays": None} | self.files | more)

    def copy(self, folder):
        return replace(self, folder=Path(shutil.copytree(self.folder, folder)))


@pytest.fixture(scope="module")
def flown(tmp_path_factory, paddy):
    canopy, folder = Canopy(paddy[0][:1250, :1400].copy(), GSD_MM, PLOTS), tmp_path_factory.mktemp("flight")
    shots = fly(canopy, Lens(960, 640, zoom=3), overlap=0.72, tilt=0.7, heading=4)
    for shot in shots:
        shot.save(folder / "photos", canopy)
    canopy.write_plots(folder / "plots.gpkg"), canopy.write_surface(folder / "dsm.tif", step=10)
    write_odm(folder / "reconstruction.json", shots)
    return Flown(folder, canopy, shots)


@pytest.fixture(scope="module")
def counted(flown, counter, tmp_path_factory):
    out = tmp_path_factory.mktemp("results")
    return flown.count(counter, out, overlays="dots"), out


@pytest.fixture(scope="module")
def from_above(flown, counter):
    """The model's count of any box in the picture that the flight was rendered from."""
    centres = counter.count(flown.canopy.pixels, gsd_mm=GSD_MM).detections.centres
    return lambda box: int(((centres >= box[:2]) & (centres < box[2:])).all(axis=1).sum())


def column(summary, name):
    return [row[name] for row in summary.plots]


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def written_at(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*.json")}


def test_each_plot_has_the_count_and_area_of_its_ground_from_a_few_photos(flown, counted, from_above):
    summary, out = counted
    assert column(summary, "count") == pytest.approx(list(map(from_above, PLOTS.values())), abs=2.5)
    assert column(summary, "area_m2") == pytest.approx([PLOT_M2] * 4, rel=0.001)
    assert (column(summary, "views"), column(summary, "covered")) == ([3] * 4, [1] * 4)
    assert all(0 <= spread < 3 for spread in column(summary, "count_sd"))
    centres = flown.canopy.places(np.array([np.reshape(box, (2, 2)).mean(axis=0) for box in PLOTS.values()]))
    assert column(summary, "elevation_m") == pytest.approx(centres[:, 2], abs=0.015)
    assert summary.per_m2 == pytest.approx(np.mean(column(summary, "per_m2")), rel=0.001)
    assert (summary.notes, summary.failures, summary.dates) == ([], [], ["2026-08-20"])
    assert len(summary.counts) == len(list((out / "overlays").glob("*.jpg"))) < len(flown.shots) / 2

    for result in Trial(out).counts():
        (shot,) = (shot for shot in flown.shots if result.file.endswith(shot.name))
        for part in result.parts:
            ground = shot.shows(flown.canopy, shapely.get_coordinates(shapely.from_wkb(part.outline)))
            assert min(shapely.hausdorff_distance(shapely.Polygon(ground), shapely.box(*b)) for b in PLOTS.values()) < 2


def test_the_maps_and_the_report_are_those_of_a_mosaic(flown, counted):
    summary, out = counted
    about, _, shapes, cells = pyogrio.raw.read(out / "maps/flight-2026-08-20.gpkg", "panicles")
    owners = cells[about["fields"].tolist().index("plot")]
    pixels = (shapely.get_coordinates(shapely.from_wkb(shapes)) - CORNER) * (1, -1) / (GSD_MM / 1000 * SHRINK)
    for row, box in zip(summary.plots, PLOTS.values(), strict=True):
        own = pixels[owners == row["plot"]]
        assert len(own) == pytest.approx(row["count"], abs=2)
        assert shapely.contains_xy(shapely.box(*box).buffer(1), *own.T).all()
    assert pyogrio.read_info(out / "maps/flight-2026-08-20.gpkg", "plots")["features"] == 4
    with rasterio.open(out / "maps/flight-2026-08-20.density.tif") as file:
        assert (file.crs, np.nanmean(file.read(1))) == (UTM, pytest.approx(summary.per_m2, rel=0.25))
    assert (out / "report.html").read_text(encoding="utf-8").count("/9j/") == 4  # a JPEG in base64


def test_the_same_command_counts_nothing_again_and_fewer_views_leave_no_more_behind(flown, counted, counter, tmp_path):
    out = Path(shutil.copytree(counted[1], tmp_path / "out"))
    before = written_at(out / "boxes")
    assert flown.count(counter, out).plots == counted[0].plots
    assert written_at(out / "boxes") == before
    summary = flown.count(counter, out, views=1)
    assert (column(summary, "views"), column(summary, "count_sd")) == ([1] * 4, [None] * 4)
    assert sum(len(result.parts) for result in Trial(out).counts()) == 4
    assert len(list((out / "overlays").glob("*.jpg"))) <= 4


def test_every_source_of_cameras_gives_the_same_plots(flown, counted, counter, tmp_path):
    degrees = flown.canopy.write_plots(tmp_path / "plots.geojson", "EPSG:4326")
    for cameras in (
        write_pix4d(tmp_path / "params", flown.shots),
        write_metashape(tmp_path / "a.xml", flown.shots),
        None,
    ):
        summary = flown.count(counter, cameras=cameras, plots=degrees, scale=counted[0].counts[0].scale)
        assert column(summary, "count") == pytest.approx(column(counted[0], "count"), abs=1.5)
        assert column(summary, "area_m2") == pytest.approx([PLOT_M2] * 4, rel=0.001)
    assert "RTK tags" in summary.notes[0]


def test_missing_unsolved_damaged_and_dark_photos_give_way_to_others(flown, counted, counter, tmp_path):
    own = flown.copy(tmp_path / "flight")
    missing, unsolved, spoiled, dark = (own.photos / Path(file).name for file in column(counted[0], "file"))
    missing.unlink()
    data, cut = spoiled.read_bytes(), own.photos / own.shots[0].name
    spoiled.write_bytes(data[:-40_000] + data[-2_000:])
    cut.write_bytes(cut.read_bytes()[:-5_000])  # though no plot needs it
    (longer := own.photos / own.shots[1].name).write_bytes(longer.read_bytes() + bytes(9_000))
    Image.open(dark).point(lambda level: level // 4).save(dark, exif=Image.open(dark).getexif())
    (own.photos / "empty.jpg").touch()
    cameras = write_metashape(tmp_path / "cameras.xml", own.shots, unsolved=[unsolved.name])
    summary = own.count(counter, tmp_path / "out", cameras=cameras)
    assert {Path(failure.file).name for failure in summary.failures} == {spoiled.name, cut.name, "empty.jpg"}
    assert [(unsolved.stem in note, missing.stem in note) for note in summary.notes] == [(True, False), (False, True)]
    assert "dark" in summary.tallies[dark.name].flags
    assert column(summary, "flags") == [""] * 4
    assert column(summary, "count") == pytest.approx(column(counted[0], "count"), abs=2.5)
    assert min(column(summary, "views")) >= 2

    before = written_at(tmp_path / "out/boxes")
    assert own.count(counter, tmp_path / "out", cameras=cameras).plots == summary.plots
    assert written_at(tmp_path / "out/boxes") == before


def test_a_plot_that_no_photo_holds_is_put_together_and_one_that_none_shows_is_blank(
    flown, counter, from_above, tmp_path
):
    boxes = {"large": (100, 100, 1300, 1150), "half": (700, 500, 2700, 700), "beyond": (4000, 0, 4300, 300)}
    plots = replace(flown.canopy, plots=boxes).write_plots(tmp_path / "plots.gpkg")
    level = flown.canopy.places([(700, 625)])[0, 2]
    summary = flown.count(counter, tmp_path / "out", plots=plots, surface=f"{level:.3f}", views=1)
    large, half, beyond = summary.plots
    assert (large["covered"], large["count"]) == (
        pytest.approx(1, abs=0.005),
        pytest.approx(from_above(boxes["large"]), rel=0.08),
    )
    assert " + " in large["file"]
    assert 0.4 < half["covered"] < 0.6
    assert half["area_m2"] == pytest.approx(half["covered"] * half["plot_area_m2"], rel=0.002)
    assert (beyond["count"], beyond["covered"], beyond["views"]) == (None, 0, 0)
    assert "plots that no usable photo shows from above are blank: beyond" in summary.notes

    notes = flown.count(counter, plots=plots, views=1, scale=0.25, check_surface=False).notes
    assert "plots that the surface model does not cover are blank: beyond" in notes


@pytest.mark.parametrize(
    ("rise", "message"),
    [
        (-31, r"fit each other at 40\.\d m.*datum"),
        (-0.9, r"fit each other at 40\.\d m"),
        (24, "cameras are at 43.*datum"),
    ],
)
def test_a_canopy_at_another_elevation_is_refused(flown, counter, tmp_path, rise, message):
    surface = flown.canopy.write_surface(tmp_path / "dsm.tif", step=10, rise=rise)
    with pytest.raises(FieldError, match=message):
        flown.count(counter, surface=surface)


def test_an_offset_corrects_the_datum_and_the_take_off_tells_it_where_photos_do_not(flown, counted, counter, tmp_path):
    surface = flown.canopy.write_surface(tmp_path / "dsm.tif", step=10, rise=-31)
    assert flown.count(counter, surface=surface, surface_offset_m=31).plots[0]["count"] == counted[0].plots[0]["count"]
    for shot in flown.shots:
        shot.save(tmp_path / "photos", flown.canopy, pixels=np.full((640, 960, 3), 90, np.uint8))
    with pytest.raises(FieldError, match=r"flew \d\.\d m above its take-off"):
        Trial(None).count(tmp_path / "photos", counter, **flown.files | {"surface": surface})


def test_the_usual_mistakes_are_named_before_anything_is_counted(flown, counter, tmp_path):
    def refuses(message, kind=FieldError, **more):
        with pytest.raises(kind, match=message):
            flown.count(counter, tmp_path / "out", **more)

    refuses("never guessed", surface=None)
    refuses("file, or metres", SettingError, surface="12,5")
    refuses("need --plots", SettingError, plots=None)
    refuses("--gsd-mm", SettingError, gsd_mm=2)
    refuses("--labels", SettingError, labels="yolo")
    refuses("no surface model", surface=flown.photos / flown.shots[0].name)
    refuses("cannot be read as a surface", surface=flown.files["cameras"])
    refuses("another flight's", cameras=write_odm(tmp_path / "other.json", moved(flown.shots, (80, 0, 0))))
    refuses("is one of those in", cameras=write_odm(tmp_path / "other.json", [replace(flown.shots[0], name="a.jpg")]))
    far = replace(flown.canopy, plots={"a": (50_000, 0, 50_300, 300)}).write_plots(tmp_path / "far.gpkg")
    refuses("no elevations under any plot", plots=far)
    refuses("no photo shows any plot.* 89 m east", plots=far, surface=40.1)
    assert not (tmp_path / "out").exists()

    flown.shots[0].save(tmp_path / "gps", flown.canopy, rtk_flag=16)
    with pytest.raises(FieldError, match="a metre's error is another plot"):
        Trial(None).count(tmp_path / "gps", counter, **flown.files | {"cameras": None})


@given(st.floats(-0.2, 0.2), st.floats(0, 0.4), st.floats(0, 0.15), st.integers(0, 99))
def test_the_canopy_is_found_among_soil_and_spikes(slope, soil, spikes, seed):
    random = np.random.default_rng(seed)
    places = random.uniform((-2.5, -0.7), (2.5, 0.7), (400, 2))
    errors = random.choice([-0.9, 4, 0], 400, p=[soil, spikes, 1 - soil - spikes]) + random.normal(0, 0.03, 400)
    assert canopy_plane(places, 12 + slope * places[:, 0] + errors) == pytest.approx([slope, 0, 12], abs=0.02)


def test_a_part_has_the_count_of_its_region_whichever_others_are_asked_for(counter, paddy):
    shapes = [
        shapely.box(40, 60, 500, 420),
        shapely.box(300, 200, 900, 699).difference(shapely.Point(600, 500).buffer(90)),
    ]
    photo, parts = Photo.open(encode_jpeg(paddy[0][:700, :1001])), {shape.wkb_hex: 1.0 for shape in shapes}
    for scale in (1, 0.5):
        both = counter.run(Job(None, photo, Options(scale=scale), parts=parts))
        assert (
            counter.run(Job(None, photo, Options(scale=scale), parts={shapes[1].wkb_hex: 1.0})).parts == both.parts[1:]
        )
        centres = counter.count(photo, scale).detections.centres
        expected = [shapely.contains_xy(shape, *centres.T).sum() for shape in (*shapes, shapely.union_all(shapes))]
        assert [*(part.count for part in both.parts), both.count] == pytest.approx(expected, abs=3)


def test_transparent_ground_is_no_part_of_a_plot(counter, paddy):
    pixels = np.dstack([paddy[0][:500, :600], np.full((500, 600), 255, np.uint8)])
    pixels[:, 400:, 3] = 0
    (part,) = counter.run(
        Job(None, pixels, Options(scale=1), parts={shapely.box(200, 50, 600, 450).wkb_hex: 2.0})
    ).parts
    assert part.area_m2 == pytest.approx(1, rel=0.01)


def test_a_season_keeps_a_flight_whose_files_are_gone(flown, counter, tmp_path):
    first, out = flown.copy(tmp_path / "first"), tmp_path / "out"
    earlier = first.count(counter, out, views=1, date="2026-08-12").plots
    second = flown.copy(tmp_path / "second")
    for shot, other in zip(flown.shots, np.random.default_rng(0).permutation(flown.shots), strict=True):
        shutil.copy(flown.photos / other.name, second.photos / shot.name)
    with pytest.raises(FieldError, match="are those of the flight of 2026-08-12"):
        second.count(counter, out, views=1)
    for photo in flown.photos.iterdir():
        (second.photos / photo.name).write_bytes(photo.read_bytes() + b"of another day")
    assert column(second.count(counter, out, views=1), "date") == ["2026-08-12"] * 4 + ["2026-08-20"] * 4

    fewer = replace(flown.canopy, plots={"p0": PLOTS["p0"]}).write_plots(tmp_path / "fewer.gpkg")
    assert column(second.count(counter, out, views=1, plots=fewer), "plot") == ["p0", "p0"]
    second.count(counter, out, views=1)

    shutil.rmtree(first.folder)
    (tmp_path / "book.csv").write_text("plot,variety\np0,a\np1,b\np2,a\np3,b\n")
    summary = second.count(counter, out, views=1, book=tmp_path / "book.csv")
    assert column(summary, "count")[:4] == [row["count"] for row in earlier]
    assert column(summary, "variety") == list("abababab")
    assert len(table(out / "season.csv")) == 4
    assert len(list((out / "maps").glob("*.gpkg"))) == 2
    with pytest.raises(SettingError, match=r"2026-08-12.*--no-earlier-flights"):
        second.count(counter, out, plots=fewer)
    assert len(second.count(counter, out, views=1, earlier_flights=False).plots) == 4
    assert len(list((out / "maps").glob("*.gpkg"))) == 1


def test_squares_are_drawn_in_each_plot_s_best_view_and_correct_its_count(counted, tmp_path):
    out = Path(shutil.copytree(counted[1], tmp_path / "out"))
    trial = ricecount.open_trial(out)
    squares, results = trial.draw(8), {result.file: result for result in trial.counts()}
    assert {square.file for square in squares} <= set(column(counted[0], "file"))
    rows = table(out / "calibration/squares.csv")
    for row, square in zip(rows, squares, strict=True):
        result = results[square.file]
        centres = np.vstack([result.detections.centres, np.reshape(result.beside or [], (-1, 3))[:, :2]])
        row["count"] = 2 * ((centres >= square.box[:2]) & (centres < square.box[2:])).all(axis=1).sum()
    with (out / "calibration/squares.csv").open("w", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    summary = trial.calibrate()
    assert column(summary, "calibrated") == pytest.approx([2 * count for count in column(summary, "count")], abs=0.5)


@pytest.mark.slow
def test_the_command_gives_the_same_plots_on_a_cluster(flown, counted, tmp_path):
    options = [word for name, path in flown.files.items() for word in (f"--{name}", path)]
    with dask_cluster(workers=1) as (client, _):
        options += ["--scheduler", client.scheduler.address, "--out", tmp_path, "--json"]
        lines = run("ricecount", "count", flown.photos, *options).stdout.splitlines()
    assert (tmp_path / "plots.csv").read_bytes() == (counted[1] / "plots.csv").read_bytes()
    assert sorted(row["plot"] for line in lines for row in json.loads(line).get("plots", ())) == list(PLOTS)


def test_a_stored_flight_stays_in_its_season(flown, tmp_path):
    """Never remake the archive. It has one flight of format 2, without its photos, by the model of `format-1`."""
    for name in ("format-1", "flight-2"):
        with tarfile.open(ROOT / f"tests/stored/{name}.tar.xz") as archive:
            archive.extractall(tmp_path, filter="data")
    out, small = tmp_path / "flight-results", ricecount.load(tmp_path / "models/champion", "cpu")
    then = table(out / "plots.csv")
    assert sum(len(result.parts) for result in Trial(out).counts()) == 16
    flown.count(small, out, plots=tmp_path / "flight-plots.geojson", views=1, scale=1)
    now = table(out / "plots.csv")
    assert [row | {"file": ""} for row in now[:4]] == [row | {"file": ""} for row in then]
    assert len(now) == 8
    assert pyogrio.read_info(out / "maps/flight-2026-08-05.gpkg", "panicles")["features"] > 0
