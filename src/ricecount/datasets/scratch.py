"""A folder for unfinished work that is removed however the process ends."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PREFIX = ".import-"
ABANDONED_SECONDS = 24 * 3600
# A killed process runs no clean-up of its own, but its end closes this one's input.
REMOVER = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"


@contextmanager
def scratch_in(parent: Path) -> Iterator[Path]:
    for folder in parent.glob(f"{PREFIX}*"):  # as a power cut leaves them
        if time.time() - folder.stat().st_mtime > ABANDONED_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=PREFIX, dir=parent) as scratch:
        command = [sys.executable, "-I", "-S", "-c", REMOVER, scratch]
        with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True):
            yield Path(scratch)
