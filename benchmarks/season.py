"""Times each step of a season's work on wheat: `python -m benchmarks.season WHEAT_FOLDER SCRATCH [TIMES...]`.

The published boxes stand in for a person's corrections, so the portal's time is the machine's alone.
"""

import math
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle, product
from pathlib import Path

import numpy as np
from playwright.sync_api import expect

from benchmarks.frames import write_frames
from benchmarks.orthomosaic import write_field
from benchmarks.processes import run
from ricecount.labels.folder import copy_labelled, find_labelled
from ricecount.pipeline.files import read_rows, write_rows
from tests.mosaics import write_plots
from tests.servers import chromium, free_port, serving

RESULTS = Path(__file__).parent / "results"
FRAMES, TILES, PLOT_ROWS, PLOT_COLUMNS, GIGAPIXELS = 20, 20, 6, 8, 0.1  # the usual size


def make_inputs(wheat: Path, folder: Path, times: int) -> None:
    photos = find_labelled(wheat)
    for index in np.random.default_rng(times).permutation(len(photos))[: TILES * times]:
        copy_labelled(folder / "corrected", photos[index].image.stem, photos[index])
    (folder / "flight").mkdir()
    for number, frame in zip(range(FRAMES * times), cycle(write_frames(wheat, folder / "frames", 10))):
        (folder / "flight" / f"{number}.jpg").hardlink_to(frame.image)
    write_field(folder / "field.tif", folder / "corrected", GIGAPIXELS * times, "jpeg")
    side, rows = 0.95 * math.sqrt(GIGAPIXELS * times * 1e9), PLOT_ROWS * times
    corners = product(np.arange(PLOT_COLUMNS) * side / PLOT_COLUMNS, np.arange(rows) * side / rows)
    plots = {number: (x, y, x + side / PLOT_COLUMNS, y + side / rows) for number, (x, y) in enumerate(corners, 1)}
    write_plots(folder / "plots.gpkg", plots, 1)
    write_rows(folder / "book.csv", [{"plot": number, "variety": f"V{number % 12}"} for number in plots])


def correct_in_portal(page, tiles: list[Path], saved: Path) -> None:
    """Counts the tiles, checks a region of each, and downloads the labelled set."""
    page.set_input_files("#files", tiles)
    expect(page.locator("#summary")).to_have_text(f"{len(tiles)} of {len(tiles)} counted")
    page.get_by_role("button", name="Region", exact=True).click()
    area = page.locator("canvas").bounding_box()
    x, y = area["x"] + area["width"] / 2, area["y"] + area["height"] / 2
    for entry in page.locator("#photos button").all():
        entry.click()
        page.wait_for_selector("canvas[aria-busy=false]")
        page.mouse.move(x - 250, y - 250)
        page.mouse.down()
        page.mouse.move(x + 250, y + 250)
        page.mouse.up()
        page.locator("#confirm").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Labelled set").click()
    download.value.save_as(saved)


def season(folder: Path, page) -> dict[str, float]:
    seconds = {}

    @contextmanager
    def step(name: str):
        start = time.perf_counter()
        yield
        seconds[name] = round(time.perf_counter() - start, 1)
        print(name, seconds[name], flush=True)

    def command(name: str, *words: object) -> None:
        with step(name):
            run(*words)

    command("init", "ricecount", "init", folder / "trial")
    os.chdir(folder / "trial")
    Path("params.yaml").write_text(Path("params.yaml").read_text().replace("start: rice", "start: wheat"))
    command("count", "ricecount", "count", "../flight", "--model", "wheat", "--out", "results")
    command("suggest", "ricecount", "suggest", "../flight", "--model", "wheat")
    with serving("ricecount", "serve", "--model", "wheat") as service, step("correct"):
        page.goto(str(service.base_url))
        correct_in_portal(page, sorted((folder / "corrected/images").iterdir()), folder / "corrections.zip")
    command("import", "ricecount", "import", "../corrected")
    command("retrain", "dvc", "repro")
    with step("compare runs"), serving("ricecount", "runs", ready="/health") as ui:
        page.goto(f"{ui.base_url}/#/experiments/1/runs?workflowType=machine_learning")
        expect(page.get_by_text("yolo-rice-lite").first).to_be_visible()
    command("promote", "ricecount", "promote", 1)

    port, frames = free_port(), sorted((folder / "flight").iterdir())
    with step("serve"), serving("ricecount", "monitor", "--model", "champion", "--prometheus-port", port) as service:
        page.goto(f"http://127.0.0.1:{port}/user/dashboard.html")
        expect(page.locator("#model")).to_contain_text("on cpu")  # Prometheus has begun to watch
        with ThreadPoolExecutor(3) as clients:
            answers = clients.map(lambda frame: service.post("/count", files={"image": frame.read_bytes()}), frames)
            assert all(answer.is_success for answer in answers)
        expect(page.locator("section").first).to_contain_text("p95 /count")
        page.screenshot(path=folder / "dashboard.png", full_page=True)
    with step("roll back"):
        run("ricecount", "promote", 2)
        run("dvc", "repro")
    trial = ("--plots", "../plots.gpkg", "--book", "../book.csv", "--out", "../report")
    command("report", "ricecount", "count", "../field.tif", "--model", "champion", *trial)
    assert all(int(row["count"]) for row in read_rows(folder / "report/plots.csv"))
    return seconds


def main(wheat: Path, scratch: Path, sizes: list[int]) -> None:
    os.environ["BENTOML_HOME"], rows = str(scratch / "bentoml"), []
    expect.set_options(timeout=120_000)
    with chromium() as browser:
        for times in sizes:
            make_inputs(wheat, scratch / str(times), times)
            rows.append({"times": times} | season(scratch / str(times), browser.new_page()))
    write_rows(RESULTS / "season.csv", rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), list(map(int, sys.argv[3:])) or [1, 10])
