"""Squares, their counts, and the intervals that follow. The "person" knows the simulator's labels."""

import csv
import json
import shutil
import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import shapely
from conftest import ROOT, run
from hypothesis import given
from hypothesis import strategies as st
from mosaics import write_mosaic, write_plots
from PIL import Image
from scipy import stats
from test_areas import table

from ricecount.calibration.cells import CountedPicture, lay_cells
from ricecount.calibration.draws import Draw, Draws, Square
from ricecount.calibration.estimate import CountedSquares, weigh
from ricecount.calibration.pictures import place_in_picture
from ricecount.calibration.ratio import Ratio, sample_needed
from ricecount.calibration.sampling import draw_cells, pivotal_sample, probabilities
from ricecount.counting.result import Count
from ricecount.detections import Detections
from ricecount.errors import LabelError, SettingError
from ricecount.fields.student import student_t
from ricecount.images.photo import Photo, encode_jpeg
from ricecount.trial.trial import Trial

TABLE = Path("out/calibration/squares.csv")
PLACES = {f"in/{number + 1}.jpg": (560 * (number % 3), 520 * (number // 3)) for number in range(9)}
OPTIONS = {"scale": 1, "gsd_mm": 2, "book": "book.csv", "overlays": None}


@pytest.fixture(scope="module")
def first_count(tmp_path_factory, paddy, counter):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root := tmp_path_factory.mktemp("trial"))
        Path("in").mkdir()
        for name, (x, y) in PLACES.items():
            Path(name).write_bytes(encode_jpeg(paddy[0][y : y + 520, x : x + 560]))
        Path("book.csv").write_text("plot,calibrated\n" + "".join(f"{plot},V{plot}\n" for plot in range(1, 11)))
        Trial("out").count("in", counter, **OPTIONS)
    return root


@pytest.fixture
def trial(first_count, tmp_path, monkeypatch):
    """Moved with its photos."""
    monkeypatch.chdir(shutil.copytree(first_count, tmp_path / "moved"))
    return Trial("out")


def centres_in(labels, box, origin=(0, 0)):
    centres = labels.centres - origin
    return centres[((centres >= box[:2]) & (centres < box[2:])).all(axis=1)]


def save(rows, path=TABLE, **dialect):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)


def fill_in(labels, places=PLACES, most=None):
    rows = table(TABLE)
    for row in rows[:most]:
        box = [int(row[corner]) for corner in ("x1", "y1", "x2", "y2")]
        row["count"] = len(centres_in(labels, box, places.get(row["file"], (0, 0))))
    save(rows)
    return rows


def made_up_trial(rng, bias, plots=60):
    """Its cells, and their true counts. `bias` gives the share of each plot's panicles that the model finds."""
    pictures, truths = [], []
    for plot in range(plots):
        true = rng.uniform(10, 990, (rng.integers(100, 250), 2))
        found = np.vstack([true[rng.random(len(true)) < bias(plot)], rng.uniform(10, 990, (8, 2))])
        boxes = Detections(np.hstack([found - 25, found + 25]), rng.uniform(0.3, 0.9, len(found)))
        pictures.append(CountedPicture(str(plot), Count("", 1000, 1000, boxes, 1, "m"), {plot: None}))
        truths.append(Detections.certain(np.tile(true, 2)))
    cells = lay_cells(pictures, {})
    return cells, np.array([len(centres_in(truths[p], box)) for p, box in zip(cells.plot, cells.boxes, strict=True)])


@pytest.mark.parametrize(
    "bias",
    [lambda plot: 0.95, lambda plot: (0.95, 0.9, 0.7)[plot % 3], lambda plot: 0.1],
    ids=["good", "varied", "blind"],
)
def test_intervals_hold_the_truth_whatever_the_model(bias):
    cells, true = made_up_trial(rng := np.random.default_rng(0), bias)
    everywhere, trials, plots = np.ones(len(true), bool), [], []
    for _ in range(500):
        index, chances = draw_cells(cells, everywhere, 30, rng)
        ratio = (squares := CountedSquares(cells, everywhere, index, true[index], 1 / chances)).ratio()
        found = squares.by_group(ratio, cells.plot, 60)
        trials.append(abs(ratio.value - true.sum() / cells.counted.sum()) <= ratio.margin)
        plots.append(abs(ratio.value * found.counted + found.shift - np.bincount(cells.plot, true)) <= found.margin)
    assert 0.92 <= np.mean(trials) <= 0.98
    assert np.mean(plots) >= 0.9


def test_several_draws_with_squares_left_out_are_unbiased():
    cells, true = made_up_trial(rng := np.random.default_rng(1), lambda plot: 0.8, plots=4)
    areas, totals = list(cells.grids), []
    for _ in range(400):
        free, draws, places = np.ones(len(true), bool), [], {}
        for known in (2, 4):  # two plots came after the first draw
            index, chances = draw_cells(cells, free & (cells.plot < known), 10, rng)
            free[index], places = False, places | {str(i): i for i in index}
            same = {"file": "", "box": (0,) * 4, "view": (0,) * 4, "zoom": 1}
            squares = [
                Square(name=str(i), area=areas[cells.area[i]], probability=p, **same)
                for i, p in zip(index, chances, strict=True)
            ]
            draws.append(Draw(seed=0, grids={area: cells.grids[area] for area in areas[:known]}, squares=squares))
        counted = weigh(cells, Draws(draws=draws), places, {name: true[places[name]] for name in list(places)[2:]})
        totals.append(counted.weights @ counted.true)
    assert np.mean(totals) == pytest.approx(true.sum(), abs=3 * stats.sem(totals))


@given(st.lists(st.floats(0.01, 100), min_size=1, max_size=40), st.integers(1, 50), st.integers(0, 99))
def test_a_draw_has_its_size_and_no_square_twice(sizes, wanted, seed):
    chances = probabilities(np.array(sizes), wanted)
    drawn = pivotal_sample(chances, np.random.default_rng(seed))
    assert len(set(drawn)) == len(drawn) == min(wanted, len(sizes)) == round(chances.sum())


def test_each_cell_is_drawn_as_often_as_is_recorded():
    chances, rng = probabilities(np.array([1.0, 9, 2, 30, 4, 1, 3]), 3), np.random.default_rng(0)
    times = np.bincount(np.concatenate([pivotal_sample(chances, rng) for _ in range(5000)]))
    assert times / 5000 == pytest.approx(chances, abs=0.02)


def test_the_quantile_and_the_squares_that_a_precision_needs():
    assert [student_t(n) for n in (3, 8, 28)] == pytest.approx(stats.t.ppf(0.975, [3, 8, 28]), rel=0.01)
    ratio = Ratio(1, 0.05, 28)
    assert (sample_needed(ratio, 30, 1e9, 0.2), sample_needed(ratio, 30, 40, 1e-5)) == (30, 40)
    assert sample_needed(ratio, 30, 1e9, 0.05) == pytest.approx(30 * 1.98**2, abs=1.5)


def test_from_a_draw_to_corrected_tables(trial, paddy):
    raw = table(Path("out/counts.csv"))
    assert "s020" in run("ricecount", "calibrate", "out", "--draw", 20, "--seed", 3).stdout
    assert ",".join(table(TABLE)[0]) == "square,file,x1,y1,x2,y2,count"
    rows = fill_in(paddy[1], most=18)
    assert (len({row["file"] for row in rows}), 8 < np.mean([row["count"] for row in rows[:18]]) < 18) == (9, True)
    shown = run("ricecount", "calibrate", "out", "--precision", 1).stdout
    assert "not counted: s019, s020" in shown
    assert "more squares would give ±1%" in shown

    found, pictures = json.loads(Path("out/summary.json").read_text())["calibration"], table(Path("out/counts.csv"))
    true = [len(centres_in(paddy[1], (0, 0, 560, 520), place)) for place in PLACES.values()]
    assert found["ratio"] == pytest.approx(
        sum(true) / sum(int(row["count"]) for row in raw), abs=found["high"] - found["low"]
    )
    assert [{key: row[key] for key in raw[0]} for row in pictures] == raw
    *plots, unphotographed = table(Path("out/plots.csv"))
    for picture, plot in zip(pictures, plots, strict=True):
        low, value, high = (float(plot[f"calibrated{end}"]) for end in ("_low", "", "_high"))
        assert low < value == float(picture["calibrated"]) < high
        assert float(plot["calibrated_per_m2"]) == pytest.approx(
            float(plot["per_m2"]) * value / float(plot["count"]), 0.01
        )
    assert (unphotographed["calibrated"], unphotographed["book_calibrated"]) == ("", "V10")


def test_counting_every_square_gives_the_truth(trial, paddy):
    trial.draw(6)
    rows = fill_in(paddy[1])
    save([row | {"who": "=Li"} for row in rows[::-1]], delimiter=";")
    trial.draw(2000)
    assert [(row["count"], row["who"]) for row in table(TABLE)[:6]] == [(str(row["count"]), "'=Li") for row in rows]
    with pytest.raises(SettingError, match="no ground"):
        trial.draw(1)
    fill_in(paddy[1])
    true = [len(centres_in(paddy[1], (0, 0, 560, 520), place)) for place in PLACES.values()]
    assert [row["calibrated_high"] for row in trial.calibrate().plots[:9]] == true


def test_a_recount_with_another_model_reuses_the_clicks(trial, paddy, counter):
    trial.draw(20)
    fill_in(paddy[1])
    before = trial.calibrate()
    strict = float(np.median(next(trial.counts()).scores))
    after = trial.count("in", replace(counter, model="other"), min_score=strict, **OPTIONS)
    totals = [each.calibration.ratio * sum(tally.count for tally in each.counts) for each in (before, after)]
    assert after.calibration.ratio > 1.4 * before.calibration.ratio
    assert totals[1] == pytest.approx(totals[0], rel=0.15)
    TABLE.write_text(TABLE.read_text() + "s999,,,,,,4\n")
    assert "not calibrated" in trial.count("in", counter, **OPTIONS).notes[-1]
    assert "calibrated_low" not in table(Path("out/counts.csv"))[0]


def test_a_later_flight_waits_for_squares_of_its_own(trial, paddy, counter):
    trial.draw(8)
    fill_in(paddy[1])
    Path("in/10.jpg").write_bytes(encode_jpeg(paddy[0][100:620, 100:660]))
    assert trial.count("in", counter, **OPTIONS).plots[9]["calibrated"] is None
    trial.draw(8)
    fill_in(paddy[1], PLACES | {"in/10.jpg": (100, 100)})
    assert trial.calibrate().plots[9]["calibrated"] > 0


def test_a_model_that_does_not_follow_the_squares_is_said_to_rank_poorly(trial):
    trial.draw(30)
    save([row | {"count": 5 + number * 7 % 15} for number, row in enumerate(table(TABLE))])
    assert trial.calibrate().calibration.ranks_poorly
    boxes = {result.file: result.detections for result in trial.counts()}
    counts = [len(centres_in(boxes[row["file"]], list(map(int, list(row.values())[2:6])))) for row in table(TABLE)]
    save([row | {"count": 2 * count} for row, count in zip(table(TABLE), counts, strict=True)])
    found = trial.calibrate().calibration
    assert (found.ranks_poorly, found.ratio, found.low < 2 < found.high) == (False, 2, True)


def write_points(kind, square, points):
    folder, picture = TABLE.parent, f"{square.name}.jpg"
    if kind == "labelme":
        shapes = [{"label": "p", "shape_type": "point", "points": [point]} for point in points]
        (folder / f"{square.name}.json").write_text(json.dumps({"shapes": shapes}))
    elif kind == "cvat":
        listed = ";".join(f"{x},{y}" for x, y in points)
        images = f'<image name="{picture}"><points label="p" points="{listed}"/></image><image name="s007.jpg"/>'
        (folder / f"annotations{square.name}.xml").write_text(f"<annotations>{images}</annotations>")
    else:
        markers = "".join(f"<Marker><MarkerX>{x:.0f}</MarkerX><MarkerY>{y:.0f}</MarkerY></Marker>" for x, y in points)
        (folder / f"CellCounter_{square.name}.xml").write_text(
            f"<CellCounter_Marker_File><Image_Properties><Image_Filename>{picture}</Image_Filename></Image_Properties>"
            f"<Marker_Data><Marker_Type><Type>1</Type>{markers}</Marker_Type><Marker_Type><Type>2</Type></Marker_Type>"
            "</Marker_Data></CellCounter_Marker_File>"
        )


def click(kind, square, labels):
    points = (centres_in(labels, square.box, PLACES[square.file]) - square.view[:2]) * square.zoom
    write_points(kind, square, points.tolist())


def test_points_from_each_tool_give_what_typed_counts_do(trial, paddy):
    squares = trial.draw(7)
    for kind, square in zip(["labelme", "cvat", "cell-counter"] * 2, squares, strict=False):
        click(kind, square, paddy[1])
    clicked = trial.calibrate().calibration
    assert clicked.not_counted == ["s007"]
    rows = fill_in(paddy[1], most=6)
    assert trial.calibrate().calibration == clicked
    save([rows[0] | {"count": rows[0]["count"] + 1}, *rows[1:]])
    left, top, right, _ = place_in_picture(squares[3])
    write_points("labelme", squares[3], [(left - 9 if left else right + 9, top + 9)])
    with pytest.raises(LabelError, match=r"(?s)row 2\): s001 has .* here, and .*row 5\): .*outside the square"):
        trial.calibrate()


def test_a_squares_picture_has_its_own_pixels_and_no_marks(trial):
    for square in trial.draw(4):
        shown, (x1, y1, x2, y2) = Image.open(TABLE.with_name(f"{square.name}.jpg")), square.box
        inside = np.asarray(shown.crop(place_in_picture(square)).reduce(square.zoom), int)
        assert np.abs(inside - Photo.open(square.file).pixels()[y1:y2, x1:x2]).mean() < 3
        assert shown.width > inside.shape[1] * square.zoom


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"count": "1o"}, "is not a count"),
        ({"count": "-3"}, "is not a count"),
        ({"count": "11.5"}, "no whole number"),
        ({"count": "133"}, "far more"),
        ({"square": "s099"}, "no square"),
        ({"x2": "1"}, "was drawn with x2"),
    ],
)
def test_a_mistake_names_its_row_and_changes_nothing(trial, paddy, cells, cause):
    trial.draw(8)
    rows, before = fill_in(paddy[1]), Path("out/counts.csv").read_bytes()
    save([*rows[:2], rows[2] | cells, *rows[3:]])
    with pytest.raises(LabelError, match=f"squares.csv, row 4: .*{cause}"):
        trial.calibrate()
    assert Path("out/counts.csv").read_bytes() == before


def test_the_table_may_be_saved_as_a_workbook(trial, paddy):
    trial.draw(8)
    empty, rows, book = TABLE.read_bytes(), fill_in(paddy[1]), openpyxl.Workbook()
    expected = trial.calibrate().calibration
    for row in [list(rows[0]), *(list(row.values()) for row in rows)]:
        book.active.append(row)
    book.save(TABLE.with_suffix(".xlsx"))
    TABLE.write_bytes(empty)
    assert trial.calibrate().calibration == expected


def test_what_cannot_be_calibrated_says_what_to_do(trial, counter):
    with pytest.raises(LabelError, match="--draw 30"):
        trial.calibrate()
    with pytest.raises(SettingError, match="holds no results"):
        Trial("in").draw(5)
    trial.count("in", counter, **OPTIONS)
    Path("in").rename("elsewhere")
    with pytest.raises(SettingError, match="has moved or changed"):
        trial.draw(5)
    assert not TABLE.parent.exists()
    Path("elsewhere").rename("in")
    trial.draw(5)
    with pytest.raises(LabelError, match="0 squares are counted"):
        trial.calibrate()
    for content, cause in ((b"", "is damaged"), (b'{"format": 2}', "upgrade ricecount")):
        TABLE.with_name("draws.record").write_bytes(content)
        with pytest.raises(SettingError, match=cause):
            trial.draw(5)


def test_squares_keep_to_a_mosaics_plots_and_leave_out_its_gaps(tmp_path, monkeypatch, paddy, counter):
    monkeypatch.chdir(tmp_path)
    pixels, plots = paddy[0][:1100, :1300].copy(), {"a": (50, 50, 600, 1000), "b": (700, 50, 1250, 1000)}
    pixels[525:, 650:] = 0
    write_plots(Path("plots.gpkg"), plots | {"c": (5000, 0, 5500, 500)})
    Trial("out").count(write_mosaic(Path("a.tif"), pixels), counter, scale=1, plots="plots.gpkg", overlays=None)
    seen = shapely.union_all(shapely.box(*np.array(list(plots.values())).T))
    squares = shapely.box(*np.array([square.box for square in Trial("out").draw(500)]).T)
    assert shapely.covers(seen, squares).all()
    assert not shapely.covers(shapely.box(650, 525, 1300, 1100), squares).any()
    fill_in(labels := paddy[1][~(paddy[1].centres >= (650, 525)).all(axis=1)])
    *rows, uncovered = Trial("out").calibrate().plots
    assert [row["calibrated"] for row in rows] == [
        pytest.approx(len(centres_in(labels, box)), abs=1) for box in plots.values()
    ]
    assert uncovered["calibrated"] is None


def test_a_square_that_a_region_cuts_is_counted_whole(trial, counter):
    whole = {result.file: result.detections for result in trial.counts()}
    trial.count("in", counter, **OPTIONS, region="280,0 560,260 280,520 0,260")
    counts = [len(centres_in(whole[square.file], square.box)) for square in trial.draw(20)]
    save([row | {"count": count} for row, count in zip(table(TABLE), counts, strict=True)])
    assert trial.calibrate().calibration.ratio == pytest.approx(1, abs=0.01)


def test_stored_squares_and_counts_give_the_stored_calibration(tmp_path):
    with tarfile.open(ROOT / "tests/stored/calibration-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    then, now = json.loads((tmp_path / "out/summary.json").read_bytes()), Trial(tmp_path / "out").calibrate().to_dict()
    for kind in ("calibration", "with_hidden"):
        assert [now[kind][key] for key in ("samples", "ratio")] == [
            then[kind]["samples"],
            pytest.approx(then[kind]["ratio"], 0.02),
        ]
