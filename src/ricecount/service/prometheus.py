"""Runs Prometheus on loopback, with the configuration that the compose file uses."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

from ruamel.yaml import YAML

from ricecount.errors import SettingError
from ricecount.service.config import Config
from ricecount.service.launch import check_port

HOST = "127.0.0.1"
LINGER_SECONDS = 5  # for one more scrape, and the rules after it


@contextmanager
def watching(monitoring: Path, service_port: int, port: int, history: Path) -> Iterator[None]:
    program, monitoring = shutil.which("prometheus"), monitoring.resolve()
    if not program:
        raise SettingError(
            "prometheus is not on the PATH: install it, for example from Debian, Homebrew or conda-forge"
        )
    check_port(HOST, port)
    yaml = YAML(typ="safe")
    config = yaml.load(monitoring / "prometheus.yml")
    config["rule_files"] = [str(monitoring / name) for name in config["rule_files"]]
    job = next(job for job in config["scrape_configs"] if job["job_name"] == "ricecount")
    job["static_configs"] = [{"targets": [f"{HOST}:{service_port}"]}]
    job["authorization"] = {"credentials": Config.read().token}
    with tempfile.TemporaryDirectory(prefix="ricecount-") as folder:
        yaml.dump(config, file := Path(folder, "prometheus.yml"))
        options = {
            "config.file": file,
            "storage.tsdb.path": history,
            "web.listen-address": f"{HOST}:{port}",
            "web.cors.origin": "^$",  # or any site's page could read the metrics
            "web.user-assets": monitoring / "dashboards",
            "log.level": "warn",
        }
        tethered = [sys.executable, "-P", "-m", "ricecount.service.tether", program]
        command = [*tethered, *(f"--{name}={value}" for name, value in options.items())]
        os.environ.setdefault("RICECOUNT_LINGER", str(LINGER_SECONDS))
        # In a session of its own, so that after Ctrl+C it outlasts the service. Leaving the block closes the pipe.
        with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as process:
            while not _is_ready(port):
                if process.poll() is not None:
                    raise SettingError(f"Prometheus stopped, as it says above. Does another one use {history}?")
                time.sleep(0.05)
            yield


def _is_ready(port: int) -> bool:
    with suppress(OSError), closing(HTTPConnection(HOST, port, timeout=5)) as connection:
        connection.request("GET", "/-/ready")
        return connection.getresponse().status == 200
    return False
