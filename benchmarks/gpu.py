"""Checks and times a CUDA machine in a few minutes, with no data and no workspace: `python -m benchmarks.gpu`.

It trains on simulated rice, compares the GPU's counts with the CPU's under load, and times counting beside SAHI.
"""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file

import ricecount
from benchmarks.frames import SIDE, write_frames
from benchmarks.peer_models import write_checkpoint
from benchmarks.processes import run_system
from benchmarks.speed import REPEATS, RESULTS, quality, tune
from ricecount.bundle import WEIGHTS
from ricecount.cores import map_in_threads, usable_cores
from ricecount.datasets.augment import Augmentation
from ricecount.datasets.simulate import simulate
from ricecount.labels.folder import find_labelled, write_labelled
from ricecount.pipeline.files import write_json
from ricecount.training.fit import Job, fit
from ricecount.training.recipe import Recipe
from tests.servers import serving

TILES, FRAMES, LENGTH = 48, 12, 72
STEPS = {"yolo-rice-lite": 300, "yolov8n": 900}  # the second is SAHI's model, and so has to count
MODELS = ("rice", "yolo-rice")
CLIENTS, ROUNDS = 8, 3
MOST_DIFFERENCE = 1.0  # percent of a frame's count


def write_tiles(folder: Path, first_seed: int) -> Path:
    def write(seed: int) -> None:
        write_labelled(folder, str(seed), *simulate(SIDE, SIDE, LENGTH, seed)[:2])

    list(map_in_threads(write, range(first_seed, first_seed + TILES)))
    return folder


def train(network: str, tiles: Path, folder: Path) -> float:
    """Steps a second with the default recipe, once the first kernels are chosen."""
    job, seen = (
        Job(network, {}, Recipe(), Augmentation(copies=0), find_labelled(tiles), STEPS[network], folder / "pt"),
        [],
    )
    weights = fit(job, lambda progress, _: seen.append(progress), processes=1).state_dict()
    folder.mkdir(exist_ok=True)
    save_file({name: value.contiguous() for name, value in weights.items()}, folder / WEIGHTS)
    early = seen[len(seen) // 10]
    return round((seen[-1].step - early.step) / (seen[-1].seconds - early.seconds), 1)


def under_load(count, files: list[str], on_cpu: list[int]) -> dict:
    """Clients count different frames at once, so one frame's work could spoil another's."""
    with ThreadPoolExecutor(CLIENTS) as clients:
        alone, start = list(map(count, files)), time.perf_counter()
        together = np.reshape(list(clients.map(count, files * ROUNDS)), (ROUNDS, -1))
        seconds = (time.perf_counter() - start) / together.size
    return {
        "counts": together.size,
        "changed_by_load": int((together != alone).sum()),
        "worst_difference_from_cpu_percent": round(100 * float(np.abs(together / on_cpu - 1).max()), 2),
        "seconds_a_frame": round(seconds, 4),
    }


def check_counts(model: str, files: list[str]) -> dict:
    on_cpu = [result.count for result in ricecount.load(model, "cpu").count_many(files)]
    counter = ricecount.load(model, "cuda")
    checks = {f"{model}, Python": under_load(lambda file: counter.count(file).count, files, on_cpu)}
    if model == MODELS[0]:
        with serving("ricecount", "serve", "--model", model, "--device", "cuda") as client:

            def post(file: str) -> int:
                return client.post("/count", files={"image": Path(file).read_bytes()}).json()["count"]

            checks[f"{model}, REST"] = under_load(post, files, on_cpu)
    return checks


def time_counting(checkpoint: str, frames, validation) -> dict:
    files, peer = [str(frame.image) for frame in frames], {"model": checkpoint, "device": "cuda:0"}
    fastest = {"tuned": True, "bits": 16, "postprocess_type": "NMS", "postprocess_match_threshold": 0.7}
    choices = [peer | fastest | {"size": size, "batch_size": batch} for size, batch in product((640, 1472), (8, 72))]
    systems = {
        "SAHI, defaults": ("sahi", peer),
        "SAHI, tuned": ("sahi", tune("sahi", choices, validation, [])),
    } | {f"ricecount, {model}": ("ricecount", {"model": model, "device": "cuda"}) for model in MODELS}
    rows = {}
    for name, (system, settings) in systems.items():
        (one, many), _ = run_system(system, [settings], [files[:1], files], REPEATS)
        seconds = {"frame_s": round(one["seconds"], 4), "folder_s_per_frame": round(many["seconds"], 4)}
        shown = {key: settings[key] for key in ("size", "batch_size") if key in settings}
        rows[name] = seconds | quality(many["boxes"], frames) | shown
    return rows


def main(scratch: Path) -> None:
    tiles, unseen = write_tiles(scratch / "train", 0), write_tiles(scratch / "unseen", TILES)
    frames, validation = write_frames(unseen, scratch / "frames", FRAMES), write_frames(tiles, scratch / "val", 2)
    files, figures = [str(frame.image) for frame in frames], {}
    figures["machine"] = {"gpu": torch.cuda.get_device_name(), "cores": usable_cores(), "torch": torch.__version__}
    for part, measure in {
        "training_steps_a_second": lambda: {network: train(network, tiles, scratch / network) for network in STEPS},
        "checks": lambda: {name: row for model in MODELS for name, row in check_counts(model, files).items()},
        "counting": lambda: time_counting(str(write_checkpoint(scratch / "yolov8n", scratch)), frames, validation),
    }.items():
        figures[part] = measure()
        print(part, figures[part], flush=True)
    write_json(RESULTS / "gpu.json", figures)
    for name, row in figures["checks"].items():
        if row["changed_by_load"] or row["worst_difference_from_cpu_percent"] > MOST_DIFFERENCE:
            sys.exit(f"{name}: the GPU's counts are not the CPU's")


if __name__ == "__main__":
    if not torch.cuda.is_available():
        sys.exit("This needs an NVIDIA GPU.")
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
