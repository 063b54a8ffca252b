"""The service under load, on loopback: `python -m benchmarks.service WORKSPACE ORDINARY_PHOTOS...`.

The workspace is that of `benchmarks.speed`. Each folder of ordinary photos is tried against the drift alert.
"""

import json
import sys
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
from benchmarks.peer_models import write_checkpoint
from benchmarks.processes import run
from ricecount.images.find import find_photos
from ricecount.images.photo import Photo, encode_jpeg
from ricecount.pipeline.files import write_json
from tests.servers import announce, free_port, serving, wait_for

RESULTS = Path(__file__).parent / "results"
CLIENTS, SECONDS, FRAMES, STALLED = 32, 120, 60, 50


def post(client, data: bytes) -> httpx.Response:
    return client.post("/count", files={"image": ("photo.jpg", data)}, data={"scale": 1})


def frames_per_second(client, frames: list[bytes], count: int, clients: int) -> float:
    post(client, frames[0])
    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(lambda data: post(client, data).raise_for_status(), islice(cycle(frames), count)))
    return round(count / (time.perf_counter() - start), 2)


def tile_milliseconds(client, tiles: list[bytes]) -> dict:
    seconds = [post(client, tile).raise_for_status().elapsed.total_seconds() for tile in tiles * 3][5:]
    return {f"p{share}": round(1000 * np.percentile(seconds, share), 1) for share in (50, 95)}


def beside_stalled_uploads(client, frames: list[bytes]) -> dict:
    with ExitStack() as connections:
        for _ in range(STALLED):
            connections.enter_context(announce(client, 10**7))
        return {
            "slowest_frame_s": round(max(post(client, f).raise_for_status().elapsed.total_seconds() for f in frames), 2)
        }


def crowd(client, frames: list[bytes]) -> dict:
    counter, end = ricecount.load("wheat", "cpu"), time.monotonic() + SECONDS
    right, outcomes = [counter.count(data, 1).count for data in frames], []

    def send(number: int) -> None:
        with httpx.Client(base_url=client.base_url, timeout=60, trust_env=False) as own:
            while time.monotonic() < end:
                answer = post(own, frames[number % len(frames)])
                is_right = answer.is_success and answer.json()["count"] == right[number % len(frames)]
                outcomes.append("right" if is_right else str(answer.status_code))
                time.sleep(int(answer.headers.get("Retry-After", 0)))

    server, ready, megabytes = psutil.Process(client.process.pid), [], []
    with ThreadPoolExecutor(CLIENTS) as pool:
        senders = pool.map(send, range(CLIENTS))
        while time.monotonic() < end:
            ready.append(client.get("/readyz").raise_for_status().elapsed.total_seconds())
            megabytes.append(sum(p.memory_info().rss for p in (server, *server.children(recursive=True))) / 2**20)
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
        wait_for(lambda: query("ricecount_photos_total"))
        quiet, firing = alerts_after(ordinary), alerts_after(list(map(encode_jpeg, spoiled)))
    return {"photos": len(ordinary), "alerts_when_ordinary": quiet, "alerts_when_dark_and_blurred": firing}


def main(workspace: Path, folders: list[Path], scratch: Path) -> None:
    files = [frame.image for frame in write_frames(workspace / "prepared/test", scratch, 6)]
    frames, tiles = (
        [path.read_bytes() for path in paths] for paths in (files, find_photos(workspace / "prepared/test"))
    )
    (flight := scratch / "flight").mkdir()
    for number, file in enumerate(islice(cycle(files), FRAMES)):
        (flight / f"{number}.jpg").hardlink_to(file)
    rates = {
        "cli": round(FRAMES / run("ricecount", "count", flight, "--model", "wheat", "--scale", 1, "--json").seconds, 2)
    }
    results = {"frames_per_second": rates}
    with serving("ricecount", "serve", "--model", "wheat") as client:
        rates["rest"] = frames_per_second(client, frames, FRAMES, clients=4)
        results |= {"tile_ms": tile_milliseconds(client, tiles), "crowd": crowd(client, frames)}
        results["beside_stalled_uploads"] = beside_stalled_uploads(client, frames)

    checkpoint = write_checkpoint(workspace / "models/studies/candidates/yolov8n", scratch)
    plain = ("bentoml", "serve", "benchmarks.plain_service:Plain", "--host", "127.0.0.1")
    with serving(*plain, MODEL=str(checkpoint), BENTOML_HOME=str(scratch / "bentoml")) as client:
        rates["plain_bentoml_sahi"] = frames_per_second(client, frames, 6, clients=4)
    results["drift"] = {folder.name: drift(folder, scratch) for folder in folders}
    write_json(RESULTS / "service.json", results)
    print(json.dumps(results))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), list(map(Path, sys.argv[2:])), Path(temporary))
