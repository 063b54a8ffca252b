"""Times ricecount beside SAHI and supervision: `python -m benchmarks.speed WORKSPACE`.

The workspace has run the ablation study on the wheat photos.
"""

import json
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import psutil

import ricecount
from benchmarks.frames import HEIGHT, WIDTH, write_frames
from benchmarks.processes import run, run_system
from ricecount.bundle import Bundle
from ricecount.cores import map_in_threads
from ricecount.detections import Detections
from ricecount.evaluation.matching import match
from ricecount.evaluation.measures import detection_measures
from ricecount.images.photo import Photo
from ricecount.labels.folder import find_labelled
from ricecount.pipeline.files import write_rows
from tests.servers import serving

RESULTS = Path(__file__).parent / "results"
FRAMES, REPEATS = 10, 3
F1_GIVEN_UP = 0.01  # for speed, when a peer's settings are chosen
WHEAT = ("--model", "wheat", "--scale", "1")  # peers are given the scale too
SLICES = [(640, 640), (1184, 992), (1472, 1312)]


def quality(boxes, photos) -> dict:
    found, truth = [Detections.certain(each) for each in boxes], [photo.open()[1] for photo in photos]
    hits = sum(match(*pair, [0.5]).sum() for pair in zip(found, truth, strict=True))
    counted, true = sum(map(len, found)), sum(map(len, truth))
    f1 = detection_measures(hits, counted, true)["f1"]
    return {"count_error_percent": round(100 * (counted / true - 1), 1), "f1": round(f1, 3)}


def peer_choices(int8: str, score: float) -> dict[str, list[dict]]:
    common, ios = {"model": int8, "score": score}, {"overlap_metric": "IOS", "iou_threshold": 0.7}
    sahi_merges = [{"postprocess_type": kind, "postprocess_match_threshold": 0.7} for kind in ("NMS", "GREEDYNMM")]
    return {
        "sahi": [
            common | merge | {"tuned": True, "size": size, "batch_size": batch}
            for (size, batch), merge in product([(640, 1), (640, 8), (992, 1), (1472, 1)], sahi_merges)
        ],
        "supervision": [
            common | merge | {"tuned": True, "size": size, "overlap_wh": 96} | parallel
            for size, (parallel, merge) in product(
                SLICES, [({}, ios), ({"thread_workers": 2}, ios), ({"thread_workers": 2}, {}), ({"batch_size": 4}, ios)]
            )
        ],
        "supervision_on_openvino": [
            common | merge | {"size": size, "overlap_wh": 96, "thread_workers": 2}
            for size, merge in product(SLICES, [ios, {}])
        ],
    }


def tune(system: str, choices: list[dict], photos, trials: list[dict]) -> dict:
    """On validation frames: the fastest settings that keep nearly the best F1."""
    results, _ = run_system(system, choices, [[str(photo.image) for photo in photos]], 1)
    rows = [{"seconds": round(result["seconds"], 3), **quality(result["boxes"], photos)} for result in results]
    good = [i for i, row in enumerate(rows) if row["f1"] >= max(row["f1"] for row in rows) - F1_GIVEN_UP]
    best = min(good, key=lambda i: rows[i]["seconds"])
    for index, (settings, row) in enumerate(zip(choices, rows, strict=True)):
        shown = " ".join(f"{key}={value}" for key, value in settings.items() if key not in ("model", "tuned"))
        trials.append({"system": system, "settings": shown, **row, "chosen": index == best})
    return choices[best]


def through_python(name: str, system: str, settings: dict, inputs: list[list[str]], frames) -> dict:
    results, finished = run_system(system, [settings], inputs, REPEATS)
    cold = run_system(system, [settings], inputs[:1], 0)[1].seconds
    seconds = [result["seconds"] for result in results]
    return row(name, "Python", seconds, finished.megabytes, quality(results[-1]["boxes"], frames), cold)


def through_cli(name: str, inputs: list[list[str]], frames, *options: str) -> dict:
    """Whole processes, start-up included."""
    runs = []
    for files in inputs:
        with tempfile.TemporaryDirectory() as out:
            commands = [[*files, *(word.format(out=f"{out}/{i}") for word in options)] for i in range(REPEATS)]
            repeats = [run("ricecount", "count", *WHEAT, "--json", *command) for command in commands]
        runs.append(sorted(repeats, key=lambda finished: finished.seconds)[REPEATS // 2])
    seconds = [finished.seconds / len(files) for finished, files in zip(runs, inputs, strict=True)]
    boxes = [json.loads(line)["boxes"] for line in runs[-1].lines]
    return row("ricecount, wheat", name, seconds, runs[-1].megabytes, quality(boxes, frames), seconds[0])


def through_rest(inputs: list[list[str]], frames) -> dict:
    """The folder goes through three clients at once. They share the cores with the server."""
    with serving("ricecount", "serve", "--model", "wheat") as client, ThreadPoolExecutor(3) as clients:

        def post(file: str) -> list:
            return client.post("/count", files={"image": Path(file).read_bytes()}, data={"scale": 1}).json()["boxes"]

        seconds = [timed(lambda files=files: list(clients.map(post, files))) / len(files) for files in inputs]
        boxes = list(map(post, inputs[-1]))
        statuses = [
            Path(f"/proc/{child.pid}/status").read_text() for child in psutil.Process().children(recursive=True)
        ]
    megabytes = sum(int(status.split("VmHWM:")[1].split()[0]) for status in statuses) / 1024
    return row("ricecount, wheat", "REST", seconds, megabytes, quality(boxes, frames), None)


def row(system: str, interface: str, seconds: list[float], megabytes: float, figures: dict, cold: float | None) -> dict:
    times = dict(zip(("tile_s", "frame_s", "folder_s_per_frame"), (round(each, 4) for each in seconds), strict=True))
    result = {"system": system, "interface": interface, **times, "tile_process_s": cold and round(cold, 2)}
    result |= {"peak_mb": round(megabytes), **figures}
    print(result, flush=True)
    return result


def timed(work) -> float:
    work()
    seconds = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def floor(files: list[str]) -> float:
    """Seconds a frame to decode it and to pass each pixel through the network once, on all cores."""
    counter, photo = ricecount.load("wheat", "cpu"), Photo.open(files[0])
    windows, pixels = counter.windows(photo.width, photo.height), photo.pixels()
    decode = timed(lambda: sum(1 for _ in map_in_threads(lambda file: len(Photo.open(file).pixels()), files)))
    passes = windows * len(files)
    network = timed(lambda: list(counter.runtime._workers.map(lambda w: len(counter.runtime.infer(pixels, w)), passes)))
    return (decode + network * WIDTH * HEIGHT / sum(w.width * w.height for w in windows)) / len(files)


def growth(files: list[str], scratch: Path) -> list[dict]:
    rows = []
    for count in (20, 200):
        (folder := scratch / f"flight{count}").mkdir()
        for number, file in enumerate(np.resize(files, count)):
            os.link(file, folder / f"{number}.jpg")
        finished = run("ricecount", "count", folder, *WHEAT, "--json")
        rows.append({"frames": count, "seconds": round(finished.seconds, 2), "peak_mb": round(finished.megabytes)})
    return rows


def main(workspace: Path, scratch: Path) -> None:
    prepared, models = workspace / "prepared", workspace / "models/studies/candidates"
    frames, validation = (
        write_frames(prepared / "test", scratch / "test", FRAMES),
        write_frames(prepared / "val", scratch / "val", 2),
    )
    files = [str(frame.image) for frame in frames]
    tiles = sorted(find_labelled(prepared / "test"), key=lambda tile: len(tile.open()[1]))
    inputs = [[str(tiles[len(tiles) // 2].image)], files[:1], files]
    run(sys.executable, "-m", "benchmarks.peer_models", models / "yolov8n", prepared / "train", scratch)
    checkpoint, int8 = str(scratch / "yolov8n.pt"), str(scratch / "yolov8n_int8_openvino_model")

    trials, score = [], Bundle.open(models / "yolov8n").card.thresholds.score
    tuned = {system: tune(system, choices, validation, trials) for system, choices in peer_choices(int8, score).items()}
    write_rows(RESULTS / "peer_settings.csv", trials)
    systems = [
        ("SAHI, defaults", "sahi", {"model": checkpoint}),
        ("supervision, defaults", "supervision", {"model": checkpoint}),
        ("SAHI, tuned", "sahi", tuned["sahi"]),
        ("supervision, tuned", "supervision", tuned["supervision"]),
        ("supervision, own OpenVINO callback", "supervision_on_openvino", tuned["supervision_on_openvino"]),
        ("ricecount, YOLOv8n", "ricecount", {"model": str(models / "yolov8n")}),
        ("ricecount, YOLO-Rice", "ricecount", {"model": str(models / "yolo-rice")}),
        ("ricecount, wheat", "ricecount", {"model": "wheat"}),
    ]
    rows = [through_python(*system, inputs, frames) for system in systems]
    rows.append({"system": "floor, wheat", "folder_s_per_frame": round(floor(files), 4)})
    rows.append(through_cli("CLI", inputs, frames))
    rows.append(through_cli("CLI with --out", inputs, frames, "--out", "{out}"))
    rows.append(through_rest(inputs, frames))
    write_rows(RESULTS / "speed.csv", rows)
    write_rows(RESULTS / "growth.csv", growth(files, scratch))
    for name in ("speed", "growth"):
        print((RESULTS / f"{name}.csv").read_text())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]).resolve(), Path(temporary))
