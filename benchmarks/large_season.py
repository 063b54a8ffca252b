"""Times 2,000 plots on 20 dates, beyond the counting: `python -m benchmarks.large_season SCRATCH [photos|mosaics]`.

Simulated boxes stand in for the network's. What is timed is the whole command, run again over their stored records.
"""

import sys
import time
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

import ricecount
from benchmarks.processes import run
from ricecount.counting.counter import Counter
from ricecount.counting.density import with_density
from ricecount.counting.ground import Ground
from ricecount.counting.result import Count
from ricecount.datasets.simulate import simulate
from ricecount.detections import Detections
from ricecount.pipeline.files import read_rows, write_rows
from tests.mosaics import write_mosaic, write_plots
from tests.seasons import Simulated, simulate_trial
from tests.servers import chromium

RESULTS = Path(__file__).parent / "results"
VARIETIES, BLOCKS, COLUMNS = 500, 4, 50
SIDE, GSD_MM, LENGTH = 250, 4, 28  # a plot is a square metre


@dataclass(frozen=True)
class StandIn(Counter):
    trial: Simulated | None = None

    def run(self, job, *_):
        flight = [str(day) in job.name for day in self.trial.dates].index(True)
        plots = np.arange(len(self.trial.variety)) if job.is_mosaic else np.array([int(Path(job.name).stem)])
        rng, counts = np.random.default_rng([flight, plots[0]]), self.trial.per_m2[plots, flight].astype(int)
        corners = np.column_stack(np.divmod(np.arange(len(plots)), COLUMNS)[::-1]) * SIDE
        starts = corners.repeat(counts, axis=0) + rng.uniform(0, SIDE - LENGTH, (counts.sum(), 2))
        found = Detections(np.hstack([starts, starts + LENGTH]), rng.uniform(0.5, 1, len(starts)))
        result = Count(job.name, *(corners[-1] + SIDE).tolist(), found, 1.0, self.model)
        return with_density(result, Ground(GSD_MM), None)


def write_inputs(folder: Path, trial: Simulated, kind: str) -> dict:
    """Returns the options that go with them."""
    plots, pixels = range(len(trial.variety)), simulate(SIDE, SIDE, LENGTH, seed=0)[0]
    places = [dict(zip(("row", "column"), divmod(plot, COLUMNS), strict=True)) for plot in plots]
    (folder / "in").mkdir(parents=True)
    write_rows(folder / "book.csv", [{"plot": plot} | trial.cells(plot) | places[plot] for plot in plots])
    if kind == "photos":
        Image.fromarray(pixels).save(folder / "plot.jpg")
        for day, plot in product(trial.dates, plots):
            (folder / f"in/{day}").mkdir(exist_ok=True)
            (folder / f"in/{day}/{plot}.jpg").hardlink_to(folder / "plot.jpg")
        return {"gsd_mm": GSD_MM}
    field = np.tile(pixels, (len(plots) // COLUMNS, COLUMNS, 1))
    write_mosaic(folder / "field.tif", field, GSD_MM, tiled=True, compress="jpeg", photometric="ycbcr")
    for day in trial.dates:
        (folder / f"in/{day}.tif").hardlink_to(folder / "field.tif")
    boxes = {n: np.add([p["column"], p["row"]] * 2, [0, 0, 1, 1]) * SIDE for n, p in enumerate(places)}
    return {"plots": write_plots(folder / "plots.gpkg", boxes, GSD_MM)}


def in_a_browser(report: Path) -> dict[str, float]:
    """At a phone's size: the time until it is loaded and painted, and then until its plots are sorted."""
    with chromium() as browser:
        page, times = browser.new_page(viewport={"width": 390, "height": 844}), {}
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable")
        for name, step in {
            "opens": lambda: page.goto(report.as_uri(), timeout=0),
            "sorts": lambda: page.evaluate("document.querySelector('#plots + div th button').click()"),
        }.items():
            start = time.perf_counter()
            step()
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            times[f"report_{name}_seconds"] = round(time.perf_counter() - start, 1)
            metrics = {each["name"]: each["value"] for each in session.send("Performance.getMetrics")["metrics"]}
            times.setdefault("report_opens_cpu_seconds", round(metrics["ProcessTime"], 1))
    return times


def measure(folder: Path, kind: str) -> dict:
    trial, out = simulate_trial(0, VARIETIES, BLOCKS), folder / "out"
    options = write_inputs(folder, trial, kind) | {"book": folder / "book.csv"}
    counter = replace(StandIn(**vars(ricecount.load())), trial=trial)
    ricecount.open_trial(out).count(folder / "in", counter, overlays=None, **options)
    words = [word for name, value in options.items() for word in (f"--{name.replace('_', '-')}", value)]
    done = run("ricecount", "count", folder / "in", "--out", out, "--no-overlays", *words)
    assert len(read_rows(out / "plots.csv")) == trial.per_m2.size
    assert sum(bool(row["heading_date"]) for row in read_rows(out / "season.csv")) > 0.99 * len(trial.variety)
    return {
        "pictures": kind,
        "panicles": int(trial.per_m2.astype(int).sum()),
        "seconds": round(done.seconds, 1),
        "cpu_seconds": round(done.cpu_seconds, 1),
        "megabytes": round(done.megabytes),
        "report_megabytes": round((out / "report.html").stat().st_size / 1e6, 1),
        **in_a_browser(out / "report.html"),
    }


if __name__ == "__main__":
    rows = [measure(Path(sys.argv[1]).resolve() / kind, kind) for kind in sys.argv[2:] or ["photos", "mosaics"]]
    print(*rows, sep="\n")
    write_rows(RESULTS / "large_season.csv", rows)
