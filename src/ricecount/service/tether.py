"""Runs a program until standard input ends: `python -m ricecount.service.tether PROGRAM ARGUMENT...`.

The input ends when the process that holds the other end does, however that is killed.
"""

import os
import signal
import subprocess
import sys
import threading


def main(command: list[str]) -> None:
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: process.terminate())

    def stop_at_the_end() -> None:
        os.read(0, 1)
        process.terminate()

    threading.Thread(target=stop_at_the_end, daemon=True).start()
    sys.exit(process.wait())


if __name__ == "__main__":
    main(sys.argv[1:])
