"""Servers for tests and benchmarks. All listen on loopback, and stop when their block ends."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import httpx
import psutil

FORM_START = b'--b\r\nContent-Disposition: form-data; name="image"; filename="a.jpg"\r\n\r\n'
FORM_END = b"\r\n--b--\r\n"
MULTIPART = {"Content-Type": "multipart/form-data; boundary=b"}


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
def serving(*command, cwd=None, ready="/readyz", port=None, **environment):
    """Yields a client, with the server as its `process`."""
    port = port or free_port()
    process = subprocess.Popen([*map(str, command), "--port", str(port)], cwd=cwd, env=os.environ | environment)

    def is_ready():
        assert process.poll() is None, "the server stopped"
        try:
            return client.get(ready).is_success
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


def descendants(service, word):
    """The server's processes that have this word in their command."""
    children = psutil.Process(service.process.pid).children(recursive=True)
    return [child for child in children if child.status() != psutil.STATUS_ZOMBIE and word in child.cmdline()]


def announce(service, length):
    """A connection that has sent only the headers of an upload."""
    connection = socket.create_connection(("127.0.0.1", service.base_url.port), timeout=30)
    headers = f"Host: 127.0.0.1\r\nContent-Type: {MULTIPART['Content-Type']}\r\nContent-Length: {length}"
    headers += f"\r\nAuthorization: {service.headers.get('Authorization')}"
    connection.sendall(f"POST /count HTTP/1.1\r\n{headers}\r\n\r\n".encode())
    return connection


@contextmanager
def chromium():
    """Yields a browser that can look up no host, so its own background calls go nowhere."""
    from playwright.sync_api import sync_playwright

    only_loopback = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=only_loopback)
        yield browser
        browser.close()


@contextmanager
def dask_cluster(workers):
    """Yields a client and the workers' processes."""
    from distributed import Client, LocalCluster

    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster, Client(cluster) as client:
        options = ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard", "--death-timeout", "30"]
        command = ["dask", "worker", cluster.scheduler_address, *options]
        processes = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(workers)]
        try:
            client.wait_for_workers(workers, timeout=60)
            yield client, processes
        finally:
            for process in processes:
                process.kill()
                process.wait()
