"""Servers for tests and benchmarks. All listen on loopback, and stop when their block ends."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager

import httpx


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.2)
    return result


@contextmanager
def serving(*command, cwd=None, **environment):
    """Yields a client, with the server as its `process`."""
    port = free_port()
    process = subprocess.Popen([*map(str, command), "--port", str(port)], cwd=cwd, env=os.environ | environment)

    def is_ready():
        assert process.poll() is None, "the server stopped"
        try:
            return client.get("/readyz").is_success
        except httpx.TransportError:
            return False

    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=90, trust_env=False) as client:
            wait_for(is_ready)
            client.process = process
            yield client
    finally:
        process.terminate()
        process.wait(60)
