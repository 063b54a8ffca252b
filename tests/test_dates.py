"""Each picture's date, and flights that are added to a folder one by one."""

import io
import itertools
import json
import random
import shutil
import tarfile
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest
import rasterio
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st
from mosaics import write_mosaic, write_plots
from PIL import ExifTags, Image
from test_areas import table
from test_trial import Killed, files_of, without_times

from ricecount.errors import FieldError, LabelError, SettingError
from ricecount.fields.book import read_book
from ricecount.fields.dating import Dating
from ricecount.fields.photo_join import join_photos
from ricecount.trial.trial import Trial

BOOK = "plot,variety\n1,A\n2,B\n"
DAYS = ("2024-08-22", "2024-08-29", "2024-09-05")


@pytest.fixture(autouse=True)
def shoot(tmp_path, monkeypatch, paddy):
    """Writes a new view under each name."""
    monkeypatch.chdir(tmp_path)
    Path("book.csv").write_text(BOOK)
    views = itertools.count()

    def write(*names, taken=None):
        exif = Image.Exif()
        if taken:
            exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{taken.replace('-', ':')} 10:15:00"
        for name in map(Path, names):
            name.parent.mkdir(parents=True, exist_ok=True)
            top, left = divmod(211 * next(views), 1400)
            Image.fromarray(paddy[0][90 * top :][:128, left:][:, :128]).save(name, exif=exif.tobytes(), quality=90)

    return write


@pytest.fixture
def counted(counter, monkeypatch):
    """The files that went through the network."""
    names, run = [], type(counter).run
    monkeypatch.setattr(type(counter), "run", lambda self, job, *more: names.append(job.name) or run(self, job, *more))
    return names


def dates_of(*names, order=None, day=None, book=None, named=(".",), notes=None):
    if book:
        Path("book.csv").write_text(book)
    dating = Dating(list(map(Path, named)), read_book(Path("book.csv"), None), order, expects_dates=True)
    found = list(dating.of(list(map(Path, names)), day).values())
    if notes is not None:
        notes += dating.notes
    return found


@pytest.mark.parametrize(
    "name",
    [
        *("1_20240822", "2024-08-22/1", "1/2024_08_22", "2024.8.22/north/1", "1 22.08.2024", "08-22-2024_1"),
        *("1_22082024", "22Aug2024/1", "August 22nd, 2024/1", "2024-aug-22/1", "2024年8月22日/1", "2024/08/22/1"),
        *("DJI_20240822101500_0001_D", "DJI_202408221015_003/a", "01_02_2024-08-22", "1_22-Aug-24", "22_08_2024/1"),
        *("2024-05-01 trial/2024-08-22/1", "1_top_2024-08-22 10_15_31.120+08_00", "\uff12\uff10240822/1"),
    ],
)
def test_the_usual_spellings_are_read(name):
    assert dates_of(f"{name}.jpg") == ["2024-08-22"]


@pytest.mark.parametrize(
    "name",
    ["DJI_0007", "2024_1_2", "20241332", "101010", "20240101", "a.rf.9f20240822e1c4b7a9d03be5", "marker_12_2024"],
)
def test_ids_and_serial_numbers_are_no_dates(name):
    assert dates_of(f"{name}.jpg", book="plot,variety\n20240101,A\n") == [None]


@given(st.dates(date(2015, 1, 1), date(2040, 1, 1)), st.sampled_from(["dmy", "mdy", "ymd"]), st.sampled_from("-._"))
def test_a_date_is_read_rightly_or_refused_and_its_order_always_settles_it(day, order, mark):
    for year in "Yy":
        name = Path(day.strftime(mark.join(f"%{letter}" for letter in order.replace("y", year))), "a.jpg")
        assert Dating([Path()], None, order, True).of([name], None) == {name: str(day)}
        with suppress(FieldError):
            assert Dating([Path()], None, None, True).of([name], None) == {name: str(day)}


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["03-09-2024/1.jpg"], "03-09-2024 is ambiguous.*2024-09-03 .--date-order dmy.*2024-03-09"),
        (["1_240822.jpg"], "240822 is ambiguous"),
        (["22-08-2024/1.jpg", "08-29-2024/1.jpg", "03-09-2024/1.jpg"], "03-09-2024 is ambiguous"),
        (["20240822_stitched_20240901.tif"], "ambiguous.*20240822 or 20240901"),
    ],
)
def test_an_ambiguous_date_is_an_error_that_says_so(names, cause):
    with pytest.raises(FieldError, match=cause):
        dates_of(*names)


def test_other_dates_or_the_tags_settle_the_order(shoot):
    assert dates_of("22-08-2024/1.jpg", "03-09-2024/1.jpg") == ["2024-08-22", "2024-09-03"]
    assert dates_of("240822/1.jpg", "240903/1.jpg") == ["2024-08-22", "2024-09-03"]
    assert dates_of("2024-05-01/240822/1.jpg", "2024-05-01/240903/1.jpg") == ["2024-08-22", "2024-09-03"]
    shoot("03-09-2024/1.jpg", taken="2024-03-09")
    assert dates_of("03-09-2024/1.jpg") == ["2024-03-09"]


def test_the_book_comes_before_the_option_the_name_and_the_tags(shoot):
    shoot("a.jpg", "20240825/b.jpg", "x/c.jpg", "y/c.jpg", taken="2024-08-22")
    book, notes = "plot,file,date\n1,x/c.jpg,29/08/2024\n1,y/c.jpg,05/09/2024\n", []
    names = ("a.jpg", "20240825/b.jpg", "x/c.jpg", "y/c.jpg")
    assert dates_of(*names, book=book, notes=notes) == ["2024-08-22", "2024-08-25", "2024-08-29", "2024-09-05"]
    assert "against their tags" in notes[0]
    assert dates_of(*names, day="1 Oct 2024") == ["2024-10-01", "2024-10-01", "2024-08-29", "2024-09-05"]
    assert dates_of("b.jpg", book="plot,Flight date\n1,45526\n2,45526\n") == ["2024-08-22"]
    assert dates_of("DJI_20240822101500.jpg", "DJI_20240822101502.jpg", day=DAYS[1]) == [DAYS[1]] * 2
    with pytest.raises(FieldError, match="--date is for one flight"):
        dates_of("1_20240822.jpg", "1_20240829.jpg", day="2024-08-22")


def test_a_trials_own_date_does_not_pool_its_flights(shoot):
    for number, day in enumerate(DAYS):
        shoot(f"sown 2024-05-01/{number}/a.jpg", taken=day)
    assert dates_of(*(f"sown 2024-05-01/{number}/a.jpg" for number in range(3))) == list(DAYS)
    assert dates_of("sown 2024-05-01/1/a.jpg", named=["sown 2024-05-01/1"]) == [DAYS[1]]


@pytest.mark.parametrize("profile", [{}, {"BIGTIFF": "YES"}])
def test_a_mosaic_is_dated_by_its_tags(tile, profile):
    notes, tags = [], {"TIFFTAG_DATETIME": "2024:08:29 08:00:00"}
    for more, day in (({}, DAYS[1]), ({"EXIF_DateTimeOriginal": "2024:08:22 10:00:00"}, DAYS[0])):
        with rasterio.open(write_mosaic(Path("a.tif"), tile[:64, :64], **profile), "r+") as file:
            file.update_tags(**tags, **more)
        assert dates_of("a.tif", notes=notes) == [day]
    assert len(notes) == 1
    Path("cut.tif").write_bytes(Path("a.tif").read_bytes()[:12])
    Image.fromarray(tile).save(file := io.BytesIO(), "JPEG")
    Path("misnamed.tif").write_bytes(file.getvalue())
    assert dates_of("cut.tif", "misnamed.tif") == [None, None]


@pytest.mark.parametrize(
    "name",
    [
        *("2/2_20240822", "20240822/2", "2_20240822", "2024-08-22_2", "2_2024-08-22_b", "2_20240822_101500"),
        *("2/20240822_1", "2/2024-08-22/DJI_20240822101500_0001_D", "2_22Aug2024/a", "20240822/2/a", "2 (240822)"),
    ],
)
def test_a_date_beside_the_plots_id_does_not_hide_it(name):
    assert join_photos([Path(f"{name}.jpg")], read_book(Path("book.csv"), None)).photos["2"]


@pytest.mark.parametrize("layout", ["{plot}/{plot}_{day}", "{day}/{plot}", "{plot}_{day}"])
def test_nothing_is_pooled_across_dates(counter, shoot, layout):
    shoot(*(f"in/{layout.format(plot=plot, day=day)}.jpg" for day in DAYS[:2] for plot in "12"))
    summary = Trial("out").count("in", counter, scale=1, gsd_mm=2, book="book.csv")
    rows, stored = table(Path("out/plots.csv")), json.loads(Path("out/summary.json").read_bytes())
    assert [(row["date"], row["plot"], row["photos"]) for row in rows] == [(d, p, "1") for d in DAYS[:2] for p in "12"]
    assert sorted(row["date"] for row in table(Path("out/counts.csv"))) == [row["date"] for row in rows]
    assert summary.per_m2 is stored["per_m2"] is None
    assert stored["dates"][1]["per_m2"] == pytest.approx(sum(float(row["per_m2"]) for row in rows[2:]) / 2, rel=1e-4)
    assert [row["plot"] for row in table(Path("out/season.csv"))] == ["1", "2"]


def test_undated_folders_are_named_when_they_are_averaged(counter, shoot):
    shoot("in/week1/1.jpg", "in/week2/1.jpg")
    assert "averaged across folders" in Trial(None).count("in", counter, scale=1, book="book.csv").notes[-1]


@pytest.mark.parametrize("seed", range(2))
def test_flights_added_in_any_way_give_a_fresh_runs_outputs_and_are_counted_once(
    counter, shoot, counted, monkeypatch, seed
):
    rng, options, rename = random.Random(seed), {"scale": 1, "gsd_mm": 2, "book": "book.csv"}, Path.replace
    for day in rng.sample(DAYS, 3):
        shoot(*(new := [f"season/{day}/{plot}.jpg" for plot in "12"]))
        paths, steps = rng.choice([f"season/{day}", "season", new]), iter(range(rng.randrange(14)))

        def replace_or_die(path, target, steps=steps):
            if next(steps, None) is None:
                raise Killed
            return rename(path, target)

        counted.clear()
        with monkeypatch.context() as patch, suppress(Killed):
            patch.setattr(Path, "replace", replace_or_die)
            Trial("out").count(paths, counter, **options)
        Trial("out").count(paths, counter, **options)
        assert set(map(Path, counted)) == set(map(Path, new))
        Trial(f"fresh {day}").count("season", counter, **options)
        assert without_times(files_of(Path("out"))) == without_times(files_of(Path(f"fresh {day}")))


def test_an_earlier_flight_keeps_its_own_settings_and_outlives_its_photos(counter, shoot, counted):
    shoot("first/1.jpg", "first/2.jpg", taken=DAYS[0])
    shoot("second/1.jpg", "second/2.jpg")
    options = {"scale": 1, "book": "book.csv", "date": date(2024, 8, 29), "gsd_mm": 1}
    before = Trial("out").count("first", counter, scale=1, book="book.csv", gsd_mm=2).plots
    shutil.rmtree("first")
    for _ in range(2):
        rows = Trial("out").count("second", counter, **options).plots
        assert (rows[:2], rows[2]["date"], rows[2]["area_m2"]) == (before, DAYS[1], before[0]["area_m2"] / 4)
    assert len(counted) == 4
    with pytest.raises(SettingError, match=r"first.1.jpg, of 2024-08-22, is no longer there"):
        Trial("out").count("second", counter, min_score=0.1, **options)
    assert Trial("out").count("second", counter, **options | {"date": DAYS[2]}).dates == [DAYS[0], DAYS[2]]
    assert Trial("out").count("second", counter, earlier_flights=False, **options).dates == [DAYS[1]]
    assert len(counted) == 4


def test_a_flight_under_the_last_ones_name_is_refused(counter, shoot):
    for day in DAYS[:2]:
        shoot(f"{day}/1.jpg")
        Trial("out").count(day, counter, scale=1)
    shoot("card/1.jpg", taken=DAYS[2])
    Trial("out").count("card", counter, scale=1)
    before = files_of(Path("out"))
    shoot("card/1.jpg", taken="2024-09-12")
    with pytest.raises(SettingError, match="a name of its own"):
        Trial("out").count("card", counter, scale=1)
    assert files_of(Path("out")) == before


def test_a_renamed_flight_is_not_in_the_season_twice(counter, shoot, counted):
    shoot("2024-08-22/1.jpg", "2024-08-30/1.jpg")
    Trial("out").count(["2024-08-22", "2024-08-30"], counter, scale=1)
    Path("2024-08-30").rename(DAYS[1])
    assert (Trial("out").count(DAYS[1], counter, scale=1).dates, len(counted)) == (list(DAYS[:2]), 2)


def test_mosaics_are_flights_by_their_dates_and_the_density_leaves_out_the_alleys(counter, paddy, counted):
    write_plots(Path("plots.gpkg"), {"1": (0, 0, 200, 300), "2": (400, 0, 600, 300)})
    options = {"scale": 1, "plots": "plots.gpkg", "book": "book.csv", "overlays": None}
    for number, day in enumerate(DAYS[:2]):
        pixels = paddy[0][300 * number :][:300, :600].copy()
        pixels[:, 210:390] = (112, 92, 68)
        write_mosaic(Path(f"{'ba'[number]}_{day}.tif"), pixels)
    first = Trial("out").count(f"b_{DAYS[0]}.tif", counter, **options)
    assert first.per_m2 == pytest.approx(sum(row["per_m2"] for row in first.plots) / 2, rel=1e-4)
    assert first.per_m2 > 1.2 * first.counts[0].per_m2
    assert all(60 < row["panicle_mm"] < 170 for row in first.plots)  # they are 56 px long, at 2 mm
    fresh = Trial("fresh").count([f"a_{DAYS[1]}.tif", f"b_{DAYS[0]}.tif"], counter, **options)
    Path(f"b_{DAYS[0]}.tif").unlink()
    counted.clear()
    assert Trial("out").count(f"a_{DAYS[1]}.tif", counter, **options).plots == fresh.plots
    assert (fresh.plots[:2], len(counted), len(list(Path("out/maps").glob("*.gpkg")))) == (first.plots, 1, 2)


def test_counts_made_by_hand_go_with_the_nearest_flight(counter, shoot):
    shoot(*(f"in/{day}/{plot}.jpg" for day in DAYS[:2] for plot in range(6)))
    Path("book.csv").write_text("plot,variety\n" + "".join(f"{plot},{plot % 2}\n" for plot in range(6)))
    rows = Trial("out").count("in", counter, scale=1, book="book.csv", overlays=None).plots
    for heading, day, cause in (("note", "x", "add a column `date`"), ("date", "2024-10-01", "no flight is within")):
        Path("hand.csv").write_text(f"plot,count,{heading}\n1,4,{day}\n")
        with pytest.raises(LabelError, match=cause):
            Trial("out").calibrate("hand.csv")
    lines = (f"{row['plot']},{2 * row['count']},30/08/2024\n" for row in rows[6:])
    Path("hand.csv").write_text("plot,count,date\n" + "".join(lines))
    assert Trial("out").calibrate("hand.csv").calibration.ratio == 2
    assert "<b>Calibrated</b>" in Path("out/report.html").read_text(encoding="utf-8")
    first = table(Path("out/season.csv"))[0]
    assert (first["counts"], "calibrated" in first, first["variety"]) == ("calibrated", False, "0")


def test_a_stored_season_takes_another_flight(counter, shoot):
    with tarfile.open(ROOT / "tests/stored/season-2.tar.xz") as archive:
        archive.extractall(filter="data")
    then, settings = (
        table(Path("out/plots.csv")),
        json.loads(Path("out/boxes/.ricecount-results").read_bytes())["settings"],
    )
    shoot(f"{DAYS[2]}/1.jpg")
    Trial("out").count(
        DAYS[2], replace(counter, model=settings["model"]), min_score=settings["min_score"], book="book.csv"
    )
    *now, added = table(Path("out/plots.csv"))
    assert ([{name: row[name] for name in then[0]} for row in now], added["date"]) == (then, DAYS[2])
