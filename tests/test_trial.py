"""A results folder through reruns, moves, kills and damage; and plots across several mosaics."""

import itertools
import json
import random
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import rasterio
from affine import Affine
from mosaics import placed, write_mosaic, write_plots
from PIL import Image
from test_areas import table

import ricecount
from ricecount.errors import ImageError, SettingError
from ricecount.images.photo import encode_jpeg
from ricecount.trial.trial import Trial


class Killed(BaseException):
    pass


@pytest.fixture(autouse=True)
def shoot(tmp_path, monkeypatch, paddy):
    """Writes a new view under each name."""
    monkeypatch.chdir(tmp_path)
    views = itertools.count()

    def write(*names):
        for name in map(Path, names):
            name.parent.mkdir(parents=True, exist_ok=True)
            top, left = divmod(211 * next(views), 1400)
            name.write_bytes(encode_jpeg(paddy[0][90 * top :][:160, left:][:, :160]))

    return write


def files_of(folder):
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in files.items() if "/." not in f"/{name}"}


def without_times(files):
    def timeless(data):
        record = json.loads(data)
        return record | {"made_from": record["made_from"] | {"modified_ns": 0}}

    return {name: timeless(data) if name.startswith("boxes") else data for name, data in files.items()}


@pytest.mark.parametrize("seed", range(8))
def test_any_history_gives_a_fresh_runs_outputs_or_a_refusal_that_loses_nothing(counter, shoot, monkeypatch, seed):
    rng, photos, out, finished = random.Random(seed), Path("day0"), Path("out0"), 0
    shoot(*(photos / f"{number}.jpg" for number in (1, 2, 3)))
    Path("book.csv").write_text("plot,variety\n1,A\n2,B\n3,C\n")
    choices = {"min_score": [None, 0.2], "gsd_mm": [None, 2], "book": [None, "book.csv"], "overlays": ["dots", "boxes"]}
    given, rename = {"scale": 1}, Path.replace

    def kill_after(steps):
        def replace_or_die(path, target):
            if next(steps, None) is None:
                raise Killed
            return rename(path, target)

        with monkeypatch.context() as patch, suppress(Killed, SettingError):
            patch.setattr(Path, "replace", replace_or_die)
            Trial(out).count(photos, counter, **given)

    for step in range(1, 13):
        event = rng.choice(["setting", "setting", "edit", "rename", "copy", "move", "kill", "damage", "other day"])
        if event in ("setting", "kill"):
            name = rng.choice(list(choices))
            given[name] = rng.choice(choices[name])
        if event == "kill":
            kill_after(iter(range(rng.randrange(12))))
        elif event == "edit":
            shoot(photos / f"{rng.randint(1, 3)}.jpg")
        elif event == "rename":
            photos = photos.rename(f"day{step}")
        elif event == "copy":
            photos = shutil.copytree(photos, Path(f"day{step}"), copy_function=shutil.copyfile)
        elif event == "move" and out.exists():
            out = out.rename(f"out{step}")
        elif event == "damage" and (stored := sorted(out.glob("boxes/*"))):
            (path := rng.choice(stored)).write_bytes(rng.choice([b"", b"[]", path.read_bytes()[:60], b"\0" * 50]))
        source = photos
        if event == "other day":
            source = Path(f"other{step}")
            shoot(*(source / path.name for path in photos.iterdir()))
        before = files_of(out)
        try:
            Trial(out).count(source, counter, **given)
        except SettingError:
            assert files_of(out) == before
            assert event not in ("rename", "copy", "move") or finished != step - 1
            continue
        assert event != "other day" or not before
        Trial(f"fresh{step}").count(photos := source, counter, **given)
        assert without_times(files_of(out)) == without_times(files_of(Path(f"fresh{step}")))
        finished = step
    assert finished


def test_a_second_flight_under_the_first_ones_name_is_refused(counter, shoot):
    shoot("flight/a.jpg", "flight/b.jpg")
    Trial("out").count("flight", counter, scale=1)
    Path("flight").rename("day1")
    shoot("flight/a.jpg", "flight/b.jpg")
    with pytest.raises(SettingError, match="another run's results"):
        Trial("out").count("flight", counter, scale=1)


def test_a_copied_folder_opens_without_its_photos_and_is_not_counted_again_with_them(counter, shoot, monkeypatch):
    shoot("here/flight/a.jpg", "here/flight/b.jpg")
    summary = ricecount.open_trial("here/out").count("here/flight", counter, scale=1, gsd_mm=2)
    shutil.copytree("here", "there", copy_function=shutil.copyfile)
    shutil.rmtree("here")
    assert [result.per_m2 for result in Trial("there/out").counts()] == [tally.per_m2 for tally in summary.counts]
    shoot("there/flight/b.jpg")
    counted, run = [], type(counter).run
    monkeypatch.setattr(
        type(counter), "run", lambda self, job, *more: counted.append(job.name) or run(self, job, *more)
    )
    Trial("there/out").count("there/flight", counter, scale=1, gsd_mm=2)
    assert counted == [str(Path("there/flight/b.jpg"))]


def test_a_second_run_at_once_is_refused(counter, shoot):
    def meanwhile(*_):
        with pytest.raises(SettingError, match="another run is writing"):
            Trial("out").count("a.jpg", counter)

    shoot("a.jpg")
    assert Trial("out").count("a.jpg", counter, scale=1, progress=meanwhile).counts


@pytest.mark.parametrize("change", ["code", "runtime", "geo extra"])
def test_a_record_is_not_used_once_what_made_it_has_changed(counter, tile, monkeypatch, change):
    write_mosaic(Path("a.tif"), tile[:160, :160])
    Trial("out").count("a.tif", counter, scale=1)
    record = json.loads(Path("out/boxes/a.tif.json").read_bytes())
    Path("out/boxes/a.tif.json").write_text(json.dumps(record | {"note": "stored"}))
    assert Trial("out").count("a.tif", counter, scale=1).counts[0].note == "stored"
    if change == "code":
        monkeypatch.setattr("ricecount.trial.records.COUNTING_CODE", ["counting/*.py"])
    elif change == "runtime":
        counter = replace(counter, runtime=SimpleNamespace(detect=counter.runtime.detect))
    else:
        monkeypatch.setattr("ricecount.counting.jobs.find_spec", lambda name: None)
    assert Trial("out").count("a.tif", counter, scale=1).counts[0].note is None
    assert Path("out/maps/a.tif.gpkg").exists() == Path("out/report.html").exists() == (change != "geo extra")


def test_a_looping_link_and_long_names_stop_nothing(counter, shoot, tile):
    shoot(*(f"in/{'稻' * 81}{end}.jpg" for end in "ab"))
    write_mosaic(Path(f"in/{'m' * 250}.tif"), tile[:160, :160])
    Path("in/loop.jpg").symlink_to("loop.jpg")
    summary = Trial("out").count("in", counter, scale=1)
    assert [Path(failure.file).name for failure in summary.failures] == ["loop.jpg"]
    assert len(summary.counts) == len(list(Trial("out").counts())) == 3


def test_the_bands_beside_a_colour_photo_are_passed_over(counter, shoot, tile):
    shoot("7/DJI_0001_D.JPG")
    band = {700: b'<rdf:Description drone-dji:BandName="NIR"/>'}
    Image.fromarray(tile[..., 1].astype(np.uint16) * 200).save("7/DJI_0001_MS_NIR.TIF", tiffinfo=band)
    Path("book.csv").write_text("plot,variety\n7,A\n")
    summary = Trial(None).count("7", counter, scale=1, book="book.csv")
    assert (summary.plots[0]["photos"], "MS_NIR.TIF" in summary.notes[0]) == (1, True)
    with pytest.raises(ImageError, match="one band"):
        counter.count("7/DJI_0001_MS_NIR.TIF")


@pytest.mark.parametrize("overlap", [0, 100])
def test_a_plot_across_tiles_has_one_row_for_each_flight(counter, paddy, overlap):
    field = paddy[0][:640, :1200]
    write_plots(Path("plots.gpkg"), {"1": (0, 0, 200, 640), "2": (200, 0, 700, 640), "3": (5000, 0, 5200, 640)})
    for name, left, right in (("a", 0, 450 + overlap), ("b", 450, 900), ("c", 900, 1200), ("whole", 0, 1200)):
        with rasterio.open(write_mosaic(Path(f"{name}.tif"), field[:, left:right]), "r+") as file:
            file.transform = placed(2) @ Affine.translation(left, 0)
    summary = Trial("out").count(["a.tif", "b.tif", "c.tif", "whole.tif"], counter, scale=1, plots="plots.gpkg")
    assert [(row["plot"], row["file"]) for row in table(Path("out/plots.csv"))] == [
        *(("1", "a.tif"), ("2", "a.tif + b.tif"), ("3", "a.tif")),
        *((plot, "whole.tif") for plot in "123"),
    ]
    tiled, whole = summary.plots[1], summary.plots[4]
    assert (tiled["covered"], tiled["area_m2"]) == (1, pytest.approx(whole["area_m2"], rel=1e-4))
    assert (tiled["count"], tiled["per_m2"]) == pytest.approx((whole["count"], whole["per_m2"]), rel=0.1)


def test_a_plot_that_is_the_whole_mosaic_has_its_density_and_overlaps_are_named(counter, tile):
    write_plots(Path("plots.gpkg"), {"all": (0, 0, 530, 420), "part": (0, 0, 99, 99), "beside": (530, 0, 900, 420)})
    summary = Trial(None).count(write_mosaic(Path("a.tif"), tile), counter, scale=1, plots="plots.gpkg")
    assert summary.plots[0]["at_edge"] == summary.counts[0].at_edge > 0
    assert summary.plots[0]["per_m2"] == pytest.approx(summary.counts[0].per_m2, rel=1e-4)
    assert summary.notes[-1].endswith("in both: all with part")
