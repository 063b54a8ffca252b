import json
import subprocess

import numpy as np
import pytest
from conftest import run
from mosaics import write_mosaic
from servers import dask_cluster, free_port, wait_for

from ricecount.images.photo import encode_jpeg

pytestmark = pytest.mark.slow


def test_two_workers_give_the_result_of_one_process_even_if_one_is_killed(tmp_path, paddy):
    write_mosaic(tmp_path / "field.tif", np.tile(paddy[0][:, :900], (5, 1, 1)), tiled=True)
    for number in range(24):
        (tmp_path / f"{number}.jpg").write_bytes(encode_jpeg(paddy[0][20 * number :, :900]))
    (tmp_path / "broken.jpg").write_text("broken")
    command = ["ricecount", "count", ".", "--json"]
    alone = run(*command, cwd=tmp_path, status=1).stdout
    assert sum("boxes" in json.loads(line) for line in alone.splitlines()) == 25

    with dask_cluster(workers=2) as (client, workers):
        command += ["--scheduler", client.scheduler.address]
        assert run(*command, "--out", "out", cwd=tmp_path, status=1).stdout == alone
        assert len(list((tmp_path / "out/overlays").glob("*.jpg"))) == 25
        with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as counting:
            first = counting.stdout.readline()
            wait_for(lambda: all(client.processing().values()))
            workers[0].kill()
            assert first + counting.stdout.read() == alone


def test_an_absent_scheduler_is_a_clear_error(flight):
    done = run("ricecount", "count", flight, "--scheduler", f"tcp://127.0.0.1:{free_port()}", status=1)
    assert "no Dask scheduler answers" in done.stderr
