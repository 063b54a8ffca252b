"""Heading dates, plateaus and varieties' means; the files that hold them, and the report."""

import csv
import json
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pytest
import shapely
from seasons import FIRST_FLIGHT, SOWN, by_statsmodels, coverage, simulate_trial
from test_areas import table

from ricecount.errors import FieldError, SettingError
from ricecount.fields.analysis import Analysis
from ricecount.fields.book import read_book
from ricecount.fields.dating import DatedTally
from ricecount.fields.design import Design, with_sowing_dates
from ricecount.fields.heading import fit_curves
from ricecount.fields.series import Correction
from ricecount.results.figures import Figures
from ricecount.trial.outputs import write_tables
from ricecount.trial.summary import Summary

RISING = [0, 0, 2, 18, 50, 82, 98, 100, 101, 99, 100, 100]  # every third day, so half on day 12


def curve(values, weights=None, every=3):
    days = FIRST_FLIGHT.toordinal() + every * np.arange(len(values), dtype=float)
    found = fit_curves(days, np.array([values], float), np.array([weights or [1] * len(values)], float))
    return found.stages[0.5][0, 0] - days[0], found.plateau[0], found.reasons[0]


def analysed(rows, correction=None, **design):
    return Analysis.of(rows, Design(**design), correction)


def one_flight(plots):
    """From each plot's density, and its cells."""
    own = {"area_m2": 1, "at_edge": 0, "date": None, "flags": ""}
    return [{"plot": str(n), "count": v, "per_m2": v} | own | cells for n, (v, cells) in enumerate(plots)]


def written(folder, rows, figures=None, **design):
    pictures = {day: DatedTally(day, 1, 9, 9, 1, 1, 1, *[None] * 5, day) for day in {str(row["date"]) for row in rows}}
    pictures = {name: replace(tally, date=None) if name == "None" else tally for name, tally in pictures.items()}
    write_tables(folder, Summary("m", pictures, rows, [], {}, [], Design(**design)), figures or Figures())
    return folder


@pytest.mark.parametrize("faults", [{}, {7: 0}, {0: 70}, {9: 400}, {10: 0, 11: 0}, {9: 85, 10: 78, 11: 72}])
def test_a_wrong_count_a_harvest_or_drooping_panicles_move_neither_heading_nor_plateau(faults):
    heading, plateau, reason = curve([faults.get(flight, value) for flight, value in enumerate(RISING)])
    assert (heading, plateau, reason) == (pytest.approx(12, abs=0.7), pytest.approx(100, abs=8), "")


@pytest.mark.parametrize(
    ("values", "has_plateau", "cause"),
    [
        (RISING[:5], False, "end before"),
        ([0, 0, 0, 0, 60], False, "end before"),
        (RISING[6:], True, "already heading"),
        (RISING[7:9], True, "fewer than 3"),
        ([0, 1, 0, 2, 1], False, "hardly any"),
        ([0, 0, 0], False, "hardly any"),
    ],
)
def test_what_the_flights_do_not_span_is_blank_with_its_reason(values, has_plateau, cause):
    heading, plateau, reason = curve(values)
    assert (np.isnan(heading), np.isfinite(plateau), cause in reason) == (True, has_plateau, True)


def test_flagged_pictures_weigh_less_and_barely_covered_plots_not_at_all():
    rows = simulate_trial(0, 1, 1, noise=0).rows()
    whole = analysed(rows).season.rows[0]["plateau"]

    def plateau(**cells):
        changed = [row | {"per_m2": 0.85 * row["per_m2"]} | cells if n % 2 else row for n, row in enumerate(rows)]
        return analysed(changed).season.rows[0]["plateau"]

    assert plateau() < plateau(flags="dark") - 0.02 * whole < plateau(covered=0.02) - 0.02 * whole


def test_calibrated_counts_are_used_and_a_flight_without_any_gets_the_ratio():
    rows = simulate_trial(0, 2, 1).rows()
    added = [
        {f"calibrated{end}": k * row["count"] for end, k in (("", 2), ("_high", 2.4), ("_per_m2", 2))} for row in rows
    ]
    mixed = [row | (cells if n < 30 else {}) for n, (row, cells) in enumerate(zip(rows, added, strict=True))]
    raw, calibrated = analysed(rows).season.rows[0], analysed(mixed, Correction("calibrated", 2)).season.rows[0]
    assert (calibrated["plateau"], calibrated["counts"]) == (pytest.approx(2 * raw["plateau"], 0.01), "calibrated")
    assert calibrated["heading_date"] == raw["heading_date"]
    assert calibrated["plateau_high"] > 1.2 * calibrated["plateau"]


def test_intervals_cover_as_they_claim():
    trial = simulate_trial(3, varieties=100, flights=9, every=7, faults=0.02)
    for name, held in coverage(trial, analysed(trial.rows())).items():
        assert 0.89 <= held.mean() <= (1 if name in ("heading_10", "heading_80") else 0.995), name


@pytest.mark.parametrize("incomplete", [False, True])
def test_means_and_repeatability_agree_with_statsmodels(incomplete):
    trial, rng = simulate_trial(5), np.random.default_rng(5)
    blocks = rng.integers(3, size=60) * incomplete
    values = np.where(rng.random(60) < 0.15, np.nan, trial.plateau + 9 * blocks)
    plots = [(None if v != v else v, trial.cells(n) | {"Block": str(blocks[n])}) for n, v in enumerate(values.tolist())]
    analysis = analysed(one_flight(plots))
    found = analysis.comparisons["per_m2"]
    means, errors, share = by_statsmodels(values, analysis.varieties, 3 * trial.block + blocks)
    assert found.adjusted_for == ["rep", "Block"][: 1 + incomplete]
    assert (found.means.values, found.means.errors) == (pytest.approx(means), pytest.approx(errors))
    assert found.means.plot_repeatability == pytest.approx(share, abs=1e-3)
    assert share < found.means.repeatability < 1


def test_blocks_that_are_the_varieties_are_not_adjusted_for_and_single_plots_have_no_error():
    plots = [(10, "IR 64", "1"), (14, "ir64", "1"), (30, "B", "2"), (32, "B", "2"), (5, "NA", "2")]
    analysis = analysed(
        one_flight((value, {"Sorte": name, "block": b}) for value, name, b in plots), variety_column="sorte"
    )
    assert [(row["variety"], row["per_m2"]) for row in analysis.variety_rows] == [("B", 31), ("IR 64", 12)]
    assert "not adjusted for block" in analysis.notes[0]
    single = analysed(one_flight([(10, {"entry": "1"}), (20, {"entry": "2"})]))
    assert [row["per_m2_se"] for row in single.variety_rows] == [None, None]
    with pytest.raises(FieldError, match="--variety-column line is none of the columns: entry"):
        Design(variety_column="line").columns(["entry"])


def test_sowing_dates_are_read_as_they_are_written_or_refused(tmp_path):
    def sown(*cells, order=None):
        (tmp_path / "a.csv").write_text("plot,Date of sowing\n" + "".join(f"{n},{c}\n" for n, c in enumerate(cells)))
        return with_sowing_dates(read_book(tmp_path / "a.csv", None), order).values("Date of sowing")

    assert sown("20/05/2024", "03/06/2024", "NA", "20-May-24") == ["2024-05-20", "2024-06-03", "", "2024-05-20"]
    assert sown("03/06/2024", order="mdy") == ["2024-03-06"]
    for cell, cause in (("03/06/2024", "is ambiguous"), ("late May", "is not one date")):
        with pytest.raises(FieldError, match=f"row 2: .*{cause}"):
            sown(cell)


def test_the_tables_hold_each_plots_season_and_go_into_r_and_breedbase(tmp_path):
    trial = simulate_trial(1, 4, 2)
    more = [{"Range": str(n // 4 + 1), "Col": "ABCD"[n % 4], "observationUnitName": f"T24_{n}"} for n in range(8)]
    rows = [{"panicle_mm": 2 * row["count"]} | row | more[int(row["plot"])] for row in trial.rows()]
    written(tmp_path, rows, traits={"heading_days": "days to heading|CO_1:2"})
    for row, heading, plateau in zip(table(tmp_path / "season.csv"), trial.heading, trial.plateau, strict=True):
        assert date.fromisoformat(row["heading_date"]).toordinal() == pytest.approx(heading, abs=2)
        assert float(row["heading_days"]) == pytest.approx(heading - SOWN.toordinal(), abs=2)
        assert row["heading_10_date"] < row["heading_date"] <= row["heading_80_date"] <= row["heading_80_high"]
        assert (float(row["plateau"]), float(row["panicle_mm"]) / 2) == pytest.approx((plateau, plateau), rel=0.15)
    plateaus = [float(row["plateau"]) for row in table(tmp_path / "varieties.csv")]
    assert plateaus == sorted(plateaus, reverse=True)
    assert json.loads((tmp_path / "summary.json").read_bytes())["varieties"]["plateau"]["adjusted_for"] == ["rep"]

    tidy, observations = (
        list(csv.reader((tmp_path / name).read_text().splitlines())) for name in ("tidy.csv", "breedbase.csv")
    )
    assert tidy[0][:6] == ["plot", "genotype", "rep", "row", "col", "plateau"]
    assert (tidy[7][:5], all(map(str.isidentifier, tidy[0]))) == (["6", "V2", "2", "2", "3"], True)
    assert observations[0] == ["observationunit_name", "days to heading|CO_1:2"]
    assert observations[1] == ["T24_0", tidy[1][tidy[0].index("heading_days")]]
    with pytest.raises(SettingError, match="TRAIT is one of"):
        Design.of(traits={"height": "x"})


@pytest.mark.slow
def test_the_report_ranks_sorts_and_maps_a_season_on_a_phone(tmp_path, page):
    trial, long_id = simulate_trial(2, 6, 2, flights=9, every=7), "2024_Nanjing_advanced_yield_trial_<b>_0011"
    names = [*map(str, range(11)), long_id]
    rows = [{"covered": 1} | row | {"plot": names[int(row["plot"])]} for row in trial.rows()]
    rows = [row | {"covered": 0.02, "per_m2": 900} if row["plot"] == "0" else row for row in rows]
    outlines = {
        plot: shapely.box(n % 6, n // 6 * 3, n % 6 + 0.9, n // 6 * 3 + 2.5).wkb_hex for n, plot in enumerate(names)
    }
    page.set_viewport_size({"width": 360, "height": 740})
    page.set_content((written(tmp_path, rows, Figures(outlines=outlines)) / "report.html").read_text(encoding="utf-8"))
    season = {row["plot"]: float(row["plateau"]) for row in table(tmp_path / "season.csv") if row["plateau"]}

    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert "Not calibrated" in page.inner_text(".status")
    assert page.locator(".ends section", has_text="Best plots").locator("a").first.inner_text() == max(
        season, key=season.get
    )
    assert page.inner_text(".key").split()[:2] == ["0", str(int(np.ceil(trial.per_m2[1:].max())))]
    assert page.locator(".chart .curve").count() == 11

    def fills():
        return [path.get_attribute("fill") for path in page.locator(".map a path").all()]

    plateaus = fills()
    page.select_option("#layer", "0")
    assert plateaus[0] == fills()[0] == "url(#unknown)"
    assert plateaus[1] != fills()[1]

    plots = page.locator("#plots + div")
    plots.get_by_role("button", name="Plateau").dispatch_event("click")
    assert plots.locator("tbody th").all_text_contents() == [*sorted(season, key=season.get), "0"]
    plots.get_by_role("button", name="Plot", exact=False).first.dispatch_event("click")
    assert plots.locator("tbody th").all_text_contents() == names


def test_large_areas_are_written_out(tmp_path):
    rows = [
        row | {"count": 1234567, "area_m2": 12345.6} for row in one_flight([(100.0, {"covered": "net", "photos": "x"})])
    ]
    assert "1,234,567 on 12,346 m²" in (written(tmp_path, rows) / "report.html").read_text(encoding="utf-8")
    assert not Path(tmp_path, "varieties.csv").exists()
