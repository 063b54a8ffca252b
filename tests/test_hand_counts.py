"""Tables of counts made by hand: by photo, plot and quadrat, in pictures and in the field."""

import json
from pathlib import Path

import pytest
from conftest import run
from mosaics import write_mosaic, write_plots
from test_areas import table
from test_calibration import OPTIONS, centres_in, first_count, trial  # noqa: F401

from ricecount.counting.options import Options
from ricecount.errors import LabelError
from ricecount.trial.comparing import against_counts
from ricecount.trial.inputs import PlotFiles
from ricecount.trial.trial import Trial

pytestmark = pytest.mark.usefixtures("trial")


def write(heading, rows):
    Path("hand.csv").write_text("\n".join([heading, *(",".join(map(str, row)) for row in rows)]))
    return Path("hand.csv")


def compare(counter, counts, dataset="in", in_field=False, **files):
    options = Options.of(scale=1, gsd_mm=2)
    return against_counts(counter, Path(dataset), counts, None, in_field, options, PlotFiles(**files))


def densities():
    return {row["plot"]: float(row["per_m2"]) for row in table(Path("out/plots.csv"))[:9]}


def test_field_counts_correct_for_hidden_panicles_and_stay_apart(counter):
    quadrats = [
        (f"00{plot}", 1.5 * density * area / 1e4 + off, area)
        for plot, density in densities().items()
        for area, off in ((2500, 1), (5000, -1))
    ]
    write("Plot No.,Panicles,Quadrat area (cm2)", [(plot, f"{count:.2f}", area) for plot, count, area in quadrats[:12]])
    assert "hidden ones too" in run("ricecount", "calibrate", "out", "--counts", "hand.csv", "--in-field").stdout
    assert "calibration" not in json.loads(Path("out/summary.json").read_bytes())
    Trial("out").calibrate(write("photo,count", [(result.file, 2 * result.count) for result in Trial("out").counts()]))
    Path("hand.csv").unlink()
    summary = Trial("out").count("in", counter, **OPTIONS)
    assert (summary.with_hidden.ratio, summary.calibration.ratio) == (pytest.approx(1.5, abs=0.001), 2)
    for row in summary.plots[:9]:
        assert (row["with_hidden_per_m2"], row["calibrated"]) == pytest.approx(
            (1.5 * row["per_m2"], 2 * row["count"]), 0.002
        )


def test_evaluate_joins_a_table_by_plot_with_photos_and_compares_densities(counter):
    counts = write("plot,panicles/m2", [(plot, f"{2 * density:.2f}") for plot, density in densities().items()])
    found = compare(counter, counts, in_field=True)
    assert [found.measures[key] for key in ("plots", "rank_correlation", "visible_share")] == pytest.approx(
        [9, 1, 0.5], 0.001
    )
    assert found.rows[0]["plot"] == "1"


def test_evaluate_takes_a_mosaics_plots_and_a_photos_quadrats(counter, tile):
    boxes = {"a": (0, 0, 250, 420), "b": (250, 0, 530, 420)}
    found = counter.count(mosaic := write_mosaic(Path("a.tif"), tile), 1).detections
    counts = write("plot,count", [(plot, len(centres_in(found, box)) + 3) for plot, box in boxes.items()])
    assert compare(counter, counts, mosaic, plots=write_plots(Path("plots.gpkg"), boxes)).measures["bias"] == -3
    counts = write(
        "file,region,count", [("a.tif", " ".join(map(str, box)), len(centres_in(found, box))) for box in boxes.values()]
    )
    assert compare(counter, counts, mosaic).measures["rmse"] == 0


def test_rows_that_nobody_checked_are_never_the_truth(counter):
    portal = "file,count,model_count,model"
    for unchecked in (Path("out/counts.csv"), Path("out/plots.csv"), write(portal, [("1.jpg", 5, 4, "rice")])):
        with pytest.raises(LabelError, match="holds a model's counts"):
            compare(counter, unchecked)
    found = compare(counter, write(f"{portal},checked", [("1.jpg", 5, 4, "rice", "Yes"), ("2.jpg", 7, 7, "rice", "")]))
    assert ([row["true"] for row in found.rows], any("nobody checked" in note for note in found.notes)) == ([5], True)
    assert compare(counter, write(f"{portal},Hand count", [("1.jpg", 5, 5, "rice", 9)])).rows[0]["true"] == 9


@pytest.mark.parametrize(
    ("heading", "rows", "cause"),
    [
        ("plot,count,area_m2", [(1, 5, 1), (77, 5, 1)], "row 3: there is no plot '77'"),
        ("plot,count,area_m2", [(1, "five", 1)], "row 2: count: 'five' is not a count"),
        ("plot,count,area_m2", [(1, 5, 0)], "row 2: area_m2"),
        ("plot,count", [(1, 5), (1, 6)], "row 3: plot 1 has another value"),
        ("plot,count", [(1, 5)], "row 2: a photo is not the whole plot"),
        ("plot,count,area_m2", [(1, 5, 1)], "1 plots have counts made by hand, and 5 are needed"),
        ("plot,height,tillers", [(1, 5, 1)], "--column"),
    ],
)
def test_a_table_in_doubt_is_refused_and_not_kept(heading, rows, cause):
    with pytest.raises(LabelError, match=cause):
        Trial("out").calibrate(write(heading, rows), in_field=True)
    assert not Path("out/calibration").exists()
