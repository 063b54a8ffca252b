"""Counts a made-up trial of wheat with known boxes: `python -m benchmarks.trial WORKSPACE SITES.csv OUT`."""

import sys
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.processes import run
from ricecount.evaluation.measures import count_measures
from ricecount.labels.folder import find_labelled
from ricecount.pipeline.files import read_rows, write_json
from tests.mosaics import UTM, write_mosaic, write_plots

RESULTS = Path(__file__).parent / "results"
ROWS, COLUMNS, SIDE, ALLEY, GSD_MM = 6, 6, 640, 150, 1
SOIL = (112, 92, 68)


def made_up_trial(tiles: Path, sites_file: Path) -> tuple[np.ndarray, dict, list[int]]:
    """Its pixels, each plot's box, and its heads. A plot is two photos, of one site where that can be."""
    sites = {Path(row["image"]).stem: row["site"] for row in read_rows(sites_file)}
    photos = find_labelled(tiles)
    drawn = [photos[index] for index in np.random.default_rng(0).permutation(len(photos))[: 2 * ROWS * COLUMNS]]
    drawn.sort(key=lambda photo: sites[photo.image.stem.rsplit("-", 1)[0]])
    pixels = np.full((ALLEY + ROWS * (2 * SIDE + ALLEY), ALLEY + COLUMNS * (SIDE + ALLEY), 3), SOIL, np.uint8)
    plots, true = {}, []
    for number, (row, column) in enumerate(product(range(ROWS), range(COLUMNS))):
        x, y = ALLEY + column * (SIDE + ALLEY), ALLEY + row * (2 * SIDE + ALLEY)
        pair = [photo.open() for photo in drawn[2 * number : 2 * number + 2]]
        pixels[y : y + 2 * SIDE, x : x + SIDE] = np.vstack([photo.pixels() for photo, _ in pair])
        plots[number + 1] = (x, y, x + SIDE, y + 2 * SIDE)
        true.append(sum(len(labels) for _, labels in pair))
    return pixels, plots, true


def main(workspace: Path, sites_file: Path, out: Path) -> None:
    pixels, plots, true = made_up_trial(workspace / "prepared/test", sites_file)
    out.mkdir(parents=True)
    mosaic, tables = write_mosaic(out / "trial.tif", pixels, GSD_MM, tiled=True, compress="deflate"), []
    for name, crs in (("utm.gpkg", UTM), ("degrees.geojson", "EPSG:4326")):
        outlines, results = write_plots(out / name, plots, GSD_MM, crs), out / Path(name).stem
        seconds = run("ricecount", "count", mosaic, "--model", "wheat", "--plots", outlines, "--out", results).seconds
        tables.append(np.array([(row["count"], row["area_m2"]) for row in read_rows(results / "plots.csv")], float).T)
    (counts, areas), (other_counts, _) = tables
    figures = {name: round(value, 4) for name, value in count_measures(counts, np.array(true)).items()} | {
        "mean_heads": round(np.mean(true), 1),
        "largest_area_error_percent": round(100 * np.abs(areas / (2 * (SIDE * GSD_MM / 1000) ** 2) - 1).max(), 4),
        "same_counts_in_another_crs": np.array_equal(counts, other_counts),
        "megapixels": round(pixels.size / 3e6),
        "seconds": round(seconds, 1),
    }
    print(figures)
    write_json(RESULTS / "trial.json", figures)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
