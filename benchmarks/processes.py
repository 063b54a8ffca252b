"""Runs each system in a process of its own, and measures it from outside."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from ricecount.offline import stay_offline


class Finished(NamedTuple):
    lines: list[str]
    seconds: float
    megabytes: float
    cpu_seconds: float


def run(*command: object) -> Finished:
    stay_offline()
    # A child's peak memory starts at its parent's, so a small process goes in between.
    launcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter(); subprocess.run(sys.argv[1:], check=True);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(time.perf_counter() - start, used.ru_maxrss / 1024, used.ru_utime + used.ru_stime)"
    )
    done = subprocess.run([sys.executable, "-c", launcher, *map(str, command)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    *lines, usage = done.stdout.splitlines()
    return Finished(lines, *map(float, usage.split()))


def run_system(system: str, settings: list[dict], inputs: list[list[str]], repeats: int) -> tuple[list[dict], Finished]:
    """With no repeats there is no warm-up either, as for a command that is run once."""
    with tempfile.TemporaryDirectory() as folder:
        job = Path(folder, "job.json")
        job.write_text(json.dumps({"system": system, "settings": settings, "inputs": inputs, "repeats": repeats}))
        finished = run(sys.executable, "-m", "benchmarks.systems", job)
    return json.loads(finished.lines[-1]), finished
