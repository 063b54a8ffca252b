"""Counting from a flight's own photos. Each part writes its figures into results/flight.json.

    python -m benchmarks.flight poses POSES            real cameras, against their authors, orthority and EasyIDP
    python -m benchmarks.flight accuracy TILES SITES   a flight rendered from labelled wheat photos
    python -m benchmarks.flight speed TILES            against counting every photo whole
    python -m benchmarks.flight size TILES             2,000 photos and 5,000 plots

TILES is a workspace's prepared/test. POSES holds metashape/, odm/ and pix4d/, as docs/flights.md credits them.
"""

import importlib.util
import json
import shutil
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pyproj
import rasterio
import shapely

from benchmarks.processes import Finished, run
from benchmarks.trial import ALLEY, GSD_MM, SIDE, SOIL, made_up_trial
from ricecount.cameras.reading import read_cameras
from ricecount.evaluation.measures import count_measures
from ricecount.fields.layers import read_layer
from ricecount.flights.photos import pose_photos
from ricecount.images.georeference import WGS84, apply, reproject
from ricecount.labels.folder import find_labelled
from ricecount.pipeline.files import read_rows, write_json
from tests.flights import Canopy, Lens, Shot, fly, write_odm

RESULTS = Path(__file__).parent / "results/flight.json"
CAMERA = Lens(5472, 3648)  # a Phantom 4 RTK's
HEADINGS = (0, 25, 50)


def poses(scratch: Path, folder: Path) -> dict:
    return {
        "metashape": _metashape(folder / "metashape"),
        "odm": _odm(folder / "odm"),
        "pix4d": _pix4d(folder / "pix4d"),
    }


def _errors(pixels: list) -> dict:
    return {"points": len(pixels), "median_px": round(np.median(pixels), 4), "largest_px": round(max(pixels), 4)}


def _metashape(folder: Path) -> dict:
    """The authors gave each corner an elevation of its own, and published only the plot's.

    A corner in two photos has that elevation from the one, and is compared in the other.
    """
    cameras = read_cameras(folder / "flight.psx")
    by_name = {Path(name).stem: pose for name, pose in cameras.poses}
    layer = read_layer(folder / "plots.geojson", None)
    plots, seen = dict(zip(layer.fields["plot_label"], layer.shapes, strict=True)), defaultdict(list)
    for file in sorted((folder / "projected").glob("*.geojson")):
        for feature in json.loads(file.read_bytes())["features"]:
            cells, theirs = feature["properties"], np.array(feature["geometry"]["coordinates"][0])[:-1] * (1, -1)
            seen[cells["plot_label"]].append((by_name[cells["image"]], cells["world_z"], theirs))
    level, own = [], []
    for plot, views in seen.items():

        def ours(pose, elevations, corners=shapely.get_coordinates(plots[plot])[:-1]):  # noqa: B008
            points = np.column_stack([corners, np.broadcast_to(elevations, len(corners))])
            return pose.to_pixels(cameras.site.from_map(points))

        for number, (pose, elevation, theirs) in enumerate(views):
            level += np.hypot(*(ours(pose, elevation) - theirs).T).tolist()
            if len(views) > 1:
                other, _, there = views[number - 1]
                shift, error = ours(other, elevation + 1) - ours(other, elevation), there - ours(other, elevation)
                rise = (shift * error).sum(axis=1) / (shift * shift).sum(axis=1)
                own += np.hypot(*(ours(pose, elevation + rise) - theirs).T).tolist()
    within = {"share_within_1_px": round(np.mean(np.array(level) <= 1), 4)}
    return {"at_the_plot_s_elevation": _errors(level) | within, "at_each_corner_s_elevation": _errors(own)}


def _inside(pixels: np.ndarray, pose, points: np.ndarray) -> np.ndarray:
    """Beyond a photo's edge, a lens model folds back into it."""
    is_ahead = (points - pose.position) @ pose.rotation[2] > 0
    is_shown = shapely.contains_xy(shapely.Polygon(pose.intrinsics.border), *pose.to_ideal(points).T)
    return pixels[is_ahead & is_shown]


def _odm(folder: Path) -> dict:
    """Every fifth point of the surface model each way. Also the photos' RTK tags, beside the solved cameras."""
    import orthority

    with rasterio.open(folder / "odm_dem/dsm.tif") as file:
        heights, crs = file.read(1, masked=True)[::5, ::5], pyproj.CRS(file.crs.to_wkt())
        places = apply(file.transform, 5.0 * np.argwhere(~heights.mask)[:, ::-1])
    points, solved = np.column_stack([places, heights.compressed()]), folder / "opensfm/reconstruction.json"
    photos = sorted((folder / "images").glob("*.tif"))
    ours, tagged, theirs = (
        pose_photos(photos, solved, None),
        pose_photos(photos, None, None),
        orthority.FrameCameras(solved, solved),
    )
    in_site = ours.site.from_map(points)
    in_degrees = tagged.site.from_map(np.column_stack([reproject(places, crs, WGS84), points[:, 2]]))
    by_path = {path: tagged.poses[number] for number, path in tagged.paths.items()}
    errors, degrees = [], []
    for number, path in ours.paths.items():
        pose = ours.poses[number]
        pixels = pose.to_pixels(in_site)
        errors += np.hypot(
            *_inside(pixels - theirs.get(path).world_to_pixel(points.T).T - 0.5, pose, in_site).T
        ).tolist()
        apart = _inside(pixels - by_path[path].to_pixels(in_degrees), pose, in_site)
        degrees += np.degrees(np.hypot(*apart.T) / pose.intrinsics.focal_pixels).tolist()
    tags = {"median_degrees": round(np.median(degrees), 2), "largest_degrees": round(max(degrees), 2)}
    return {"against_orthority": _errors(errors), "rtk_tags_against_solved": tags}


def _easyidp():
    """Only the modules that project. Its own start asks Google Drive for an answer, and without one runs pip."""
    package = sys.modules["easyidp"] = importlib.util.module_from_spec(importlib.util.find_spec("easyidp"))
    package.Container = importlib.import_module("easyidp.structures").Container
    for name in ("reconstruct", "pix4d"):
        importlib.import_module(f"easyidp.{name}")
    return package


def _pix4d(folder: Path) -> dict:
    """The corners of its three outlines. EasyIDP projects with the P matrices, which are another file."""
    easyidp, layer = _easyidp(), read_layer(folder / "roi.shp", None)
    cameras, matrices = read_cameras(folder, layer.crs), easyidp.pix4d.read_pmat(folder / "test_pmatrix.txt")
    lenses = easyidp.pix4d.read_ccp(folder / "test_calibrated_camera_parameters.txt")
    corners = shapely.get_coordinates(layer.shapes)
    points = np.column_stack([corners, np.full(len(corners), 97.0)])
    local = np.column_stack([points - easyidp.pix4d.read_xyz(folder / "test_offset.xyz"), np.ones(len(points))])
    errors, in_site = [], cameras.site.from_map(points)
    for name, pose in cameras.poses:
        lens, given = easyidp.reconstruct.Calibration(), lenses[name]
        lens.software, (lens.f, _, lens.cx), lens.cy = "pix4d", given["cam_matrix"][0], given["cam_matrix"][1, 2]
        (lens.k1, lens.k2, lens.k3), (lens.t1, lens.t2) = given["rad_distort"], given["tan_distort"]
        u, v, w = matrices[name] @ local.T
        apart = pose.to_pixels(in_site) - np.column_stack(lens.calibrate(u / w, v / w))
        errors += np.hypot(*_inside(apart, pose, in_site).T).tolist()
    return {"against_easyidp": _errors(errors)}


def _rendered(folder: Path, canopy: Canopy, shots: list[Shot]) -> list:
    """The arguments that count it."""
    shutil.rmtree(folder, ignore_errors=True)
    for shot in shots:
        shot.save(folder / "photos", canopy)
    return _described(folder, canopy, shots)


def _described(folder: Path, canopy: Canopy, shots: list[Shot]) -> list:
    plots, surface = canopy.write_plots(folder / "plots.gpkg"), canopy.write_surface(folder / "dsm.tif")
    cameras = write_odm(folder / "reconstruction.json", shots)
    return [folder / "photos", "--plots", plots, "--cameras", cameras, "--surface", surface]


def _count(*arguments: object) -> Finished:
    return run("ricecount", "count", *arguments, "--model", "wheat")


def accuracy(scratch: Path, tiles: Path, sites: Path) -> dict:
    """The trial of `benchmarks.trial`, flown on three headings, and once with photos too small to hold a plot."""
    pixels, plots, true = made_up_trial(tiles, sites)
    canopy, figures = Canopy(pixels, GSD_MM, plots), {}
    flights = {f"heading {heading}": fly(canopy, CAMERA, heading=heading, seed=heading) for heading in HEADINGS}
    flights["in pieces"] = fly(canopy, Lens(1536, 1024), overlap=0.6)
    for name, shots in flights.items():
        arguments, figures[name] = _rendered(scratch / "flight", canopy, shots), {"photos": len(shots)}
        for views in (1, 3):
            _count(*arguments, "--views", views, "--no-overlays", "--out", out := scratch / f"flight/{views}")
            rows = read_rows(out / "plots.csv")
            counts, areas, used = np.array([(row["count"], row["area_m2"], row["views"]) for row in rows], float).T
            measures = count_measures(counts, np.array(true))
            figures[name][f"--views {views}"] = {key: round(measures[key], 4) for key in ("r2", "rmse", "bias")} | {
                "mean_views": round(float(used.mean()), 2),
                "largest_area_error_percent": round(100 * np.abs(areas / _true_areas(canopy) - 1).max(), 3),
                "largest_outline_error_percent": round(100 * _pixel_area_error(out, canopy, shots), 3),
            }
            print(name, views, figures[name][f"--views {views}"], flush=True)
    return figures


def _true_areas(canopy: Canopy) -> np.ndarray:
    return shapely.area(shapely.box(*np.array(list(canopy.plots.values())).T)) * (canopy.gsd_mm / 1000) ** 2


def _pixel_area_error(out: Path, canopy: Canopy, shots: list[Shot]) -> float:
    """The most by which the ground that an outline in a photo really holds differs from its area, in plots."""
    errors = []
    for shot in shots:
        if (record := out / "boxes" / f"{shot.name}.json").exists():
            for part in json.loads(record.read_bytes())["parts"]:
                ground = shapely.transform(shapely.from_wkb(part["outline"]), lambda xy, s=shot: s.shows(canopy, xy))
                errors += [abs(ground.area * (canopy.gsd_mm / 1000) ** 2 - part["area_m2"])]
    return max(errors) / _true_areas(canopy).min()


def _field(tiles: Path, rows: int, columns: int) -> Canopy:
    photos, random = [tile.open()[0].pixels() for tile in find_labelled(tiles)], np.random.default_rng(0)
    pixels = np.full((ALLEY + rows * (2 * SIDE + ALLEY), ALLEY + columns * (SIDE + ALLEY), 3), SOIL, np.uint8)
    plots = {}
    for row, column in product(range(rows), range(columns)):
        x, y = ALLEY + column * (SIDE + ALLEY), ALLEY + row * (2 * SIDE + ALLEY)
        pixels[y : y + 2 * SIDE, x : x + SIDE] = np.vstack([photos[n] for n in random.integers(len(photos), size=2)])
        plots[len(plots) + 1] = (x, y, x + SIDE, y + 2 * SIDE)
    return Canopy(pixels, GSD_MM, plots)


def _used(finished: Finished) -> dict:
    seconds = {"seconds": round(finished.seconds, 1), "cpu_seconds": round(finished.cpu_seconds, 1)}
    return seconds | {"peak_mb": round(finished.megabytes)}


def speed(scratch: Path, tiles: Path) -> dict:
    """80% overlap both ways. The crop goes on beyond the trial, so that no photo is quick for being bare."""
    canopy, figures = replace(_field(tiles, 6, 8), is_endless=True), {}
    for heading in (0, 45):
        shots = fly(canopy, CAMERA, heading=heading)
        arguments = _rendered(scratch / "flight", canopy, shots)
        own = figures[f"heading {heading}"] = {"photos": len(shots), "plots": len(canopy.plots)}
        for name, is_stored in (("with --out", True), ("printed", False))[: 1 if heading else 2]:
            outs = [["--out", scratch / f"flight/{kind}"] if is_stored else [] for kind in ("whole", "by-plot")]
            whole, by_plot = _count(arguments[0], *outs[0]), _count(*arguments, *outs[1])
            own[name] = {"whole": _used(whole), "by_plot": _used(by_plot)}
            own[name]["times_as_fast"] = round(whole.seconds / by_plot.seconds, 2)
            own[name]["by_cpu"] = round(whole.cpu_seconds / by_plot.cpu_seconds, 2)
            print(heading, name, own[name], flush=True)
        own["photos_decoded"] = len(read_rows(scratch / "flight/by-plot/counts.csv"))
    return figures


def size(scratch: Path, tiles: Path) -> dict:
    """Every photo is a link to one of 20 megapixels, of a crop that repeats at each step of the flight.

    The cameras' file has 500 tie points a photo. The plots fill the field, or an eighth of it.
    """
    step = np.array([CAMERA.width, CAMERA.height]) // 5
    photos = [tile.open()[0].pixels() for tile in find_labelled(tiles)[:4]]
    crop = np.vstack([np.hstack(photos[:2]), np.hstack(photos[2:])])[: step[1], : step[0]]
    pattern = Canopy(np.ascontiguousarray(crop), GSD_MM, {}, slope=(0, 0), is_endless=True)
    above, figures = (0, 0, CAMERA.focal * GSD_MM / 1000), {}
    Shot("one.jpg", CAMERA, pattern.places([step / 2])[0] + above, (0, -90, 0)).save(scratch, pattern, has_gps=False)
    for lines, length, number in ((40, 50, 5000), (40, 50, 625), (10, 25, 625)):
        shutil.rmtree(folder := scratch / "flight", ignore_errors=True)
        (folder / "photos").mkdir(parents=True)
        places = pattern.places((np.array(list(product(range(lines), range(length)))) + 0.5) * step) + above
        shots = [Shot(f"DJI_{n:04}.JPG", CAMERA, place, (0, -90, 0)) for n, place in enumerate(places)]
        for shot in shots:
            (folder / "photos" / shot.name).hardlink_to(scratch / "one.jpg")
        across, pitch = 25 if number == 625 else 100, np.array([437, 730])
        corners = np.array([(n % across, n // across) for n in range(number)]) * pitch
        alley = np.array([100, 305])
        plots = {n + 1: (*corner + alley, *corner + pitch - alley) for n, corner in enumerate(corners)}
        field = replace(
            pattern, pixels=np.broadcast_to(np.uint8(0), (length * step[1], lines * step[0], 3)), plots=plots
        )
        arguments = _described(folder, field, shots)
        write_odm(folder / "reconstruction.json", shots, tie_points=500 * len(shots))
        own = figures[f"{len(shots)} photos, {number} plots"] = _used(_count(*arguments, "--out", folder / "out"))
        rows = read_rows(folder / "out/plots.csv")
        own |= {"plots_counted": sum(bool(row["count"]) for row in rows)}
        own |= {"photos_decoded": len(read_rows(folder / "out/counts.csv"))}
        print(len(shots), number, own, flush=True)
    return figures


if __name__ == "__main__":
    part = {"poses": poses, "accuracy": accuracy, "speed": speed, "size": size}[sys.argv[1]]
    with tempfile.TemporaryDirectory() as temporary:
        measured = part(Path(temporary), *map(Path, sys.argv[2:]))
    print(json.dumps(measured, indent=1))
    write_json(RESULTS, (json.loads(RESULTS.read_bytes()) if RESULTS.exists() else {}) | {sys.argv[1]: measured})
