"""A trial from its mosaic or photos to plots.csv, the maps and the report."""

import json
import shutil
import statistics

import numpy as np
import openpyxl
import pyogrio
import pytest
import rasterio
import shapely
from conftest import run
from hypothesis import given
from hypothesis import strategies as st
from mosaics import CORNER, SHRINK, UTM, write_mosaic, write_plots
from test_areas import table

from ricecount.counting.density import members
from ricecount.detections import Detections
from ricecount.errors import FieldError, RicecountError
from ricecount.fields.book import read_book
from ricecount.fields.grid import Layout, lay_grid
from ricecount.fields.mosaic_plots import MosaicPlots
from ricecount.fields.outlines import read_outlines
from ricecount.images.mosaic import Mosaic

# The mosaic is 1700 px wide, so the third plot is half on it and the last not at all.
PLOTS = {"007": (0, 0, 750, 800), "008": (750, 0, 1500, 800), "<b>9": (1500, 0, 1900, 800), "=10": (2000, 0, 2500, 800)}
BOOK = """Yield trial, north field;;;;
Plot;Variety;Grains per panicle;Seed-setting rate (%);1000-grain weight (g)
7;<i>Nanjing 46;120,5;90;25,0
008;武运粳;1E+02;\uff18\uff15,5;
11;Stray;1;1%;1
"""


@pytest.fixture(scope="module")
def trial(tmp_path_factory, paddy):
    folder = tmp_path_factory.mktemp("trial")
    write_mosaic(folder / "field.tif", paddy[0], tiled=True)
    write_plots(folder / "plots.gpkg", PLOTS)
    (folder / "book.csv").write_text(BOOK, encoding="utf-8-sig")
    command = ("ricecount", "count", "field.tif", "--plots", "plots.gpkg", "--book", "book.csv", "--out", "out")
    return folder, command, run(*command, cwd=folder)


@pytest.fixture(scope="module")
def counted(trial, counter):
    return Mosaic.open(trial[0] / "field.tif"), counter.count(trial[0] / "field.tif")


def test_plots_csv_has_counts_areas_coverage_and_the_book(trial, counted):
    first, second, half, beyond = table(trial[0] / "out/plots.csv")
    x, y = counted[1].detections.centres.T
    assert int(first["count"]) == ((x < 750) & (y < 800)).sum() > 20
    assert (first["plot"], first["Variety"], first["Grains per panicle"]) == ("007", "<i>Nanjing 46", "120.5")
    assert float(first["area_m2"]) == pytest.approx(2.4, rel=1e-4)
    assert float(first["estimated_yield_t_ha"]) == pytest.approx(float(first["per_m2"]) * 120.5 * 0.9 * 25e-5, 1e-4)
    assert float(first["per_m2"]) == pytest.approx((int(first["count"]) - int(first["at_edge"]) / 2) / 2.4, rel=1e-4)
    assert (second["Variety"], second["estimated_yield_t_ha"]) == ("武运粳", "")
    assert (half["covered"], float(half["area_m2"])) == ("0.5", pytest.approx(0.64, rel=1e-4))
    assert [beyond[name] for name in ("plot", "count", "per_m2", "covered")] == ["'=10", "", "", "0.0"]
    assert "not in the field book: <b>9, =10" in trial[2].stderr
    assert "not among the plots: 11" in trial[2].stderr


def test_a_second_run_reuses_the_count_and_gives_the_same_plots(trial):
    folder, command, _ = trial
    before = (folder / "out/plots.csv").read_bytes(), (folder / "out/boxes/field.tif.json").stat().st_mtime_ns
    assert len(json.loads(run(*command, "--json", cwd=folder).stdout)["plots"]) == 4
    assert before == ((folder / "out/plots.csv").read_bytes(), (folder / "out/boxes/field.tif.json").stat().st_mtime_ns)


def test_the_maps_agree_with_the_table(trial, counted):
    maps = trial[0] / "out/maps"
    about, _, plots, (ids, counts, *_) = pyogrio.raw.read(maps / "field.tif.gpkg", "plots")
    _, _, points, (owners, *_) = pyogrio.raw.read(maps / "field.tif.gpkg", "panicles")
    assert (about["crs"], ids.tolist(), len(points)) == (UTM, list(PLOTS), counted[1].count)
    inside = shapely.contains(shapely.from_wkb(plots[0]), shapely.from_wkb(points))
    assert inside.sum() == (owners[inside] == "007").sum() == counts[0]
    with rasterio.open(maps / "field.tif.density.tif") as density:
        assert (density.crs, density.bounds.left, density.bounds.top) == (UTM, *CORNER)
        assert np.nanmean(density.read(1)) == pytest.approx(counted[1].per_m2, rel=0.1)


def test_the_report_stands_alone_and_keeps_text_as_text(trial, page):
    page.set_content((trial[0] / "out/report.html").read_text(encoding="utf-8"))
    assert page.locator("svg path").count() == 4
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth > 100).length") == 3
    assert all(text in page.inner_text("body") for text in ("<i>Nanjing 46", "Plot <b>9", "not covered"))


@pytest.mark.parametrize(
    ("name", "crs"), [("a.geojson", "EPSG:4326"), ("a.shp", "EPSG:3857"), ("a.gpkg", "EPSG:4548"), ("a.geojson", UTM)]
)
def test_plots_count_the_same_from_any_format_and_crs(trial, counted, tmp_path, name, crs):
    outlines = read_outlines(write_plots(tmp_path / name, PLOTS, crs=crs, field="Plot_ID"), None, None)
    rows = MosaicPlots(outlines, None).count([counted])[0]
    assert [str(row["count"] or "") for row in rows] == [row["count"] for row in table(trial[0] / "out/plots.csv")]


def test_plots_that_miss_the_mosaic_name_both_extents(trial, tmp_path):
    far = write_plots(tmp_path / "far.gpkg", {"1": (50_000, 0, 51_000, 900)})
    error = run("ricecount", "count", trial[0] / "field.tif", "--plots", far, status=1).stderr
    assert all(extent in error for extent in ("x 500099.96 to", "x 500000 to"))


@given(st.lists(st.tuples(st.integers(1, 39), st.integers(1, 39)), max_size=30))
def test_a_panicle_on_a_border_belongs_to_exactly_one_plot(centres):
    squares = np.array([shapely.box(x, y, x + 10, y + 10) for x in range(0, 40, 10) for y in range(0, 40, 10)])
    found = Detections.certain([(x - 3, y - 3, x + 3, y + 3) for x, y in centres])
    assert sorted(members(squares, found)[1]) == list(range(len(centres)))


def test_a_grid_is_serpentine_and_buffered_in_true_metres(trial, counted, tmp_path):
    corners = " ".join(
        f"{CORNER[0] + x * SHRINK},{CORNER[1] - y * SHRINK}" for x, y in [(0, 0), (3, 0), (3, 2), (0, 2)]
    )
    options = ("--crs", UTM, "--rows", 2, "--columns", 3, "--buffer-m", 0.1, "--first", 101)
    run("ricecount", "plots", "--corners", corners, *options, cwd=tmp_path)
    plots = MosaicPlots(read_outlines(tmp_path / "plots.geojson", None, None), None).count([counted])[1][
        counted[1].file
    ]
    assert [(row["plot"], row["row"], row["column"]) for row in plots.rows[2:4]] == [
        ("103", "1", "3"),
        ("104", "2", "3"),
    ]
    assert [row["area_m2"] for row in plots.rows] == [pytest.approx(0.64, rel=1e-4)] * 6
    assert plots.shapes[3].bounds == pytest.approx((1050, 550, 1450, 950), abs=0.1)


@pytest.mark.parametrize(
    ("corners", "buffer_m", "cause"),
    [
        ("117,32 117.001,32", 0, "four corners"),
        ("32,117 32,117.001 32.001,117.001 32.001,117", 0, "longitude before latitude"),
        ("117,32 117.001,32 117,32.001 117.001,32.001", 0, "round the field in order"),
        ("117,32 117.001,32 117.001,32.001 117,32.001", 30, "leaves nothing"),
    ],
)
def test_a_grid_that_cannot_be_is_refused(corners, buffer_m, cause):
    with pytest.raises(FieldError, match=cause):
        lay_grid(Layout(corners=[corners], rows=[2], columns=[2], buffer_m=buffer_m))


def test_a_workbook_with_numbers_for_ids_joins_too(trial, counted, tmp_path):
    book = openpyxl.Workbook()
    for row in (["Trial"], [], ["plot_id", "count", "GPP", "SSR", "TGW"], [7, 3, 100, 0.9, 25], [8.0, 4]):
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    outlines = read_outlines(trial[0] / "plots.gpkg", None, None)
    first, second, *_ = MosaicPlots(outlines, read_book(tmp_path / "book.xlsx", None)).count([counted])[0]
    assert (first["book_count"], second["book_count"]) == ("3", "4")
    assert first["estimated_yield_t_ha"] == pytest.approx(first["per_m2"] * 0.0225, rel=1e-4)


@pytest.mark.parametrize(
    ("heading", "row"),
    [
        ("SeedSettingRate,TGW (kg)", "85,0.025"),
        ("seed_setting_pct,thousand_grain_weight_mg", "0.85,25000"),
        ("SSR [%],1000 grain weight - g|CO_320:0000048", "85%,25"),
        ("ssr,TGW/g", "85,0.025 kg"),
    ],
)
def test_yield_components_are_read_in_their_units(tmp_path, heading, row):
    (tmp_path / "book.csv").write_text(f"plot,filled grains per panicle,spikelets/panicle,{heading}\n7,85,100,{row}\n")
    assert read_book(tmp_path / "book.csv", None).entries[0].grams_a_panicle == pytest.approx(2.125)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("variety,rep\nA,1\n", "no heading row names"),
        ("plot,rep\n7,1\n007,2\n", "plot 007 is also in"),
        ("plot,rep\nX1,1\n", "no id in"),
        ("plot,gpp,ssr,tgw\n7,100,90,25\n8,100,0.9,25\n", "mixes shares and percentages"),
        ("plot,gpp,ssr (%),tgw\n7,100,85,25\n8,100,0.85,25\n", "mixes shares and percentages.*row 3"),
        ("plot,gpp,ssr,tgw (kg)\n7,100,85,25\n", "weigh 25000 g"),
        ("plot,gpp,ssr,tgw (oz)\n7,100,85,1\n", "the unit of tgw .oz. is not known"),
        ("plot,gpp,ssr,tgw\n7,many,90,25\n", "row 2: gpp is 'many'"),
    ],
)
def test_an_ambiguous_book_is_refused_with_its_cause(trial, tmp_path, text, cause):
    (tmp_path / "book.csv").write_text(text)
    with pytest.raises(RicecountError, match=cause):
        MosaicPlots(read_outlines(trial[0] / "plots.gpkg", None, None), read_book(tmp_path / "book.csv", None))


@pytest.mark.parametrize(
    "text", ["plot,variety\n1,A\n2,B\n3,C\n", "file,plot,variety\n01_a,1,A\n01_b.jpg,1,A\nx.jpg,2,B\nlost.jpg,3,C\n"]
)
def test_photos_of_a_plot_give_its_mean_and_spread(flight, counter, tmp_path, text):
    (tmp_path / "photos/2").mkdir(parents=True)
    names = {"a.jpg": "01_a.jpg", "=1+1.jpeg": "01_b.jpg", "田 1/a.JPG": "2/x.jpg"}
    counts = [
        counter.count(shutil.copy(flight / old, tmp_path / "photos" / new), 1).count for old, new in names.items()
    ]
    shutil.copy(flight / "a.jpg", tmp_path / "photos/gate.jpg")
    (tmp_path / "book.csv").write_text(text)
    done = run("ricecount", "count", "photos", "--book", "book.csv", "--scale", 1, "--out", "out", cwd=tmp_path)
    one, two, three = table(tmp_path / "out/plots.csv")
    assert float(one["count"]) == statistics.mean(counts[:2])
    assert float(one["count_sd"]) == pytest.approx(statistics.stdev(counts[:2]), rel=1e-5)
    assert (float(two["count"]), two["count_sd"], three["count"], three["variety"]) == (counts[2], "", "", "C")
    assert "not in the field book: photos/gate.jpg" in done.stderr
