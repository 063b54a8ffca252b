"""Servers for tests and benchmarks."""

import socket
import subprocess
import time
from contextlib import contextmanager

import httpx


@contextmanager
def serving(*command, cwd=None):
    """Runs a server on a free loopback port, and yields a client for it."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    process = subprocess.Popen([*map(str, command), "--port", str(port)], cwd=cwd)
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client:
            deadline = time.monotonic() + 90
            while not _is_ready(client):
                assert process.poll() is None, "the server stopped"
                assert time.monotonic() < deadline, "the server did not become ready"
                time.sleep(0.2)
            yield client
    finally:
        process.terminate()
        process.wait(60)


def _is_ready(client):
    try:
        return client.get("/readyz").is_success
    except httpx.TransportError:
        return False
