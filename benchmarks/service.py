"""The service under load, on loopback: `python -m benchmarks.service TILES [--peer BUNDLE] [--drift FOLDER...]`.

Frames are made from the labelled 640 px photos in TILES. With a YOLOv8n bundle, plain BentoML and SAHI are timed too.
Each folder of ordinary photos is tried against the drift alert. A part that is left out keeps its last results.
"""

import argparse
import json
import os
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path

import httpx
import numpy as np
import psutil
from PIL import Image, ImageFilter

import ricecount
from benchmarks.frames import write_frames
from benchmarks.processes import run
from ricecount.images.find import find_photos
from ricecount.images.photo import Photo, encode_jpeg
from ricecount.pipeline.files import write_json
from tests.servers import announce, free_port, serving

RESULTS = Path(__file__).parent / "results/service.json"
CLIENTS, SECONDS, FRAMES, STALLED = 32, 120, 60, 50
SERVE = ("ricecount", "serve", "--model", "wheat")


def post(client, data: bytes) -> httpx.Response:
    return client.post("/count", files={"image": ("photo.jpg", data)}, data={"scale": 1})


def frames_per_second(client, frames: list[bytes], count: int, clients: int) -> float:
    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(lambda data: post(client, data).raise_for_status(), islice(cycle(frames), count)))
    return round(count / (time.perf_counter() - start), 2)


def family_of(client) -> list[psutil.Process]:
    server = psutil.Process(client.process.pid)
    return [server, *server.children(recursive=True)]


def time_the_command(photos: Path) -> np.ndarray:
    """Seconds of the clock and of the processor. In its own session, as a worker is: Linux shares cores by session."""
    before = sum(os.times()[2:4])
    done = run("setsid", "--wait", "ricecount", "count", photos, "--model", "wheat", "--scale", 1, "--json")
    return np.array([done.seconds, sum(os.times()[2:4]) - before])


def against_the_command(client, flight: Path, frames: list[bytes], count: int) -> dict:
    """Neither's start or first frame is timed. Other programs disturb processor time less than the clock."""

    def served_seconds() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in family_of(client))

    post(client, frames[0])  # it fills the compile cache too
    seconds, cpu_seconds = time_the_command(flight) - time_the_command(flight / "0.jpg")
    before, rate = served_seconds(), frames_per_second(client, frames, count, clients=4)
    return {
        "frames": count,
        "frames_per_second": {"cli": round(count / seconds, 2), "rest": rate},
        "cpu_seconds_a_frame": {
            "cli": round(cpu_seconds / count, 3),
            "rest": round((served_seconds() - before) / count, 3),
        },
    }


def tile_milliseconds(client, tiles: list[bytes]) -> dict:
    seconds = [post(client, tile).raise_for_status().elapsed.total_seconds() for tile in tiles * 3][5:]
    return {f"p{share}": round(1000 * np.percentile(seconds, share), 1) for share in (50, 95)}


def beside_stalled_uploads(client, frames: list[bytes], tiles: list[bytes]) -> dict:
    def slowest(photos: list[bytes]) -> float:
        return round(max(post(client, data).raise_for_status().elapsed.total_seconds() for data in photos), 2)

    results = {"slowest_frame_without_them_s": slowest(frames)}
    with ExitStack() as connections:
        for _ in range(STALLED):
            connections.enter_context(announce(client, 10**7))
        results |= {"slowest_frame_s": slowest(frames), "slowest_tile_s": slowest(tiles[:20])}
    return results


def crowd(client, frames: list[bytes]) -> dict:
    counter, end = ricecount.load("wheat", "cpu"), time.monotonic() + SECONDS
    right, outcomes = [counter.count(data, 1).count for data in frames], []

    def send(number: int) -> None:
        with httpx.Client(base_url=client.base_url, timeout=client.timeout, trust_env=False) as own:
            while time.monotonic() < end:
                answer = post(own, frames[number % len(frames)])
                is_right = answer.is_success and answer.json()["count"] == right[number % len(frames)]
                outcomes.append("right" if is_right else str(answer.status_code))
                time.sleep(int(answer.headers.get("Retry-After", 0)))

    ready, megabytes = [], []
    with ThreadPoolExecutor(CLIENTS) as pool:
        senders = pool.map(send, range(CLIENTS))
        while time.monotonic() < end:
            ready.append(client.get("/readyz").raise_for_status().elapsed.total_seconds())
            megabytes.append(sum(process.memory_info().rss for process in family_of(client)) / 2**20)
            time.sleep(0.25)
        list(senders)
    peaks = [round(quarter.max()) for quarter in np.array_split(megabytes, 4)]
    return {"answers": Counter(outcomes), "slowest_readyz_s": round(max(ready), 3), "peak_mb_by_quarter": peaks}


def drift(folder: Path, scratch: Path) -> dict:
    """Half the photos make the baseline. The others are sent as they are, and then darkened and blurred."""
    photos, port, baseline = find_photos(folder), free_port(), scratch / "baseline.json"
    run("ricecount", "baseline", *photos[::2], "--model", "wheat", "--scale", 1, "--out", baseline)
    ordinary = [photo.read_bytes() for photo in photos[1::2]]
    spoiled = [Image.fromarray(Photo.open(data).pixels() // 2).filter(ImageFilter.GaussianBlur(2)) for data in ordinary]

    def query(expression: str) -> list:
        answer = httpx.get(f"http://127.0.0.1:{port}/api/v1/query", params={"query": expression}, trust_env=False)
        return answer.json()["data"]["result"]

    def alerts_after(files: list[bytes]) -> list[str]:
        for data in files:
            post(client, data).raise_for_status()
        time.sleep(12)  # a scrape, and then the rules
        return sorted(row["metric"]["signal"] for row in query('ALERTS{alertname="RicecountDrift"}'))

    options = ("--baseline", baseline, "--prometheus-port", port, "--history", scratch / str(port))
    with serving("ricecount", "monitor", "--model", "wheat", *options) as client:
        quiet, firing = alerts_after(ordinary), alerts_after(list(map(encode_jpeg, spoiled)))
    return {"photos": len(ordinary), "alerts_when_ordinary": quiet, "alerts_when_dark_and_blurred": firing}


def against_the_peer(yolov8n: Path, frames: list[bytes], scratch: Path) -> dict:
    from benchmarks.peer_models import write_checkpoint  # it loads PyTorch

    plain = ("bentoml", "serve", "benchmarks.plain_service:Plain", "--host", "127.0.0.1")
    settings = {"MODEL": str(write_checkpoint(yolov8n, scratch)), "BENTOML_HOME": str(scratch / "bentoml")}
    rates = {}
    for name, command, count in (("rest", SERVE, FRAMES), ("plain_bentoml_sahi", plain, len(frames))):
        with serving(*command, **settings) as client:
            post(client, frames[0])
            rates[name] = frames_per_second(client, frames, count, clients=4)
    return rates


def main(labelled: Path, count: int, peer: Path | None, folders: list[Path], scratch: Path) -> None:
    files = [frame.image for frame in write_frames(labelled, scratch, 6)]
    frames, tiles = ([path.read_bytes() for path in paths] for paths in (files, find_photos(labelled)))
    (flight := scratch / "flight").mkdir()
    for number, file in enumerate(islice(cycle(files), count + 1)):
        (flight / f"{number}.jpg").hardlink_to(file)

    def record(**part) -> None:
        write_json(RESULTS, json.loads(RESULTS.read_text()) | part)
        print(json.dumps(part), flush=True)

    record(load_average=round(os.getloadavg()[0], 1))
    with serving(*SERVE, RICECOUNT_CLIENT_TIMEOUT="300") as client:  # so that the stalled uploads stay
        client.timeout = 600
        record(**against_the_command(client, flight, frames, count))
        record(crowd=crowd(client, frames))
        record(beside_stalled_uploads=beside_stalled_uploads(client, frames, tiles))
        record(tile_ms=tile_milliseconds(client, tiles))
    if peer:
        record(frames_per_second_beside_the_peer=against_the_peer(peer, frames, scratch))
    if folders:
        record(drift={folder.name: drift(folder, scratch) for folder in folders})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tiles", type=Path)
    parser.add_argument("--frames", type=int, default=FRAMES, help="how many to time the rate over")
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--drift", type=Path, nargs="+", default=[])
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        main(given.tiles, given.frames, given.peer, given.drift, Path(temporary))
