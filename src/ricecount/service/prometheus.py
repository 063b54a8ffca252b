"""Runs Prometheus on loopback, with the configuration that the compose file uses."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ruamel.yaml import YAML

from ricecount.errors import SettingError
from ricecount.service.config import Config
from ricecount.service.launch import check_port

HOST = "127.0.0.1"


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
            "web.user-assets": monitoring / "dashboards",
            "log.level": "warn",
        }
        with subprocess.Popen([program, *(f"--{name}={value}" for name, value in options.items())]) as process:
            try:
                yield
            finally:
                process.terminate()
