"""What users stored must open in every later release. Never remake the archive: a new format gets one of its own.

It is a workspace of simulated rice that commit c587c7b made, with a bundle, results and a baseline of format 1.
`results-2.tar.xz` has the results of the same photos in format 2. `calibration-1.tar.xz` is read in test_calibration,
`season-2.tar.xz` in test_dates, and `cross-validation-1.json` in test_contest.
"""

import json
import tarfile

import mlflow
import numpy as np
import pytest
from conftest import ROOT, run
from servers import serving

import ricecount
from ricecount.bundle import Bundle
from ricecount.service.drift import read_baseline

MODEL = "small aa0f3dc"


@pytest.fixture
def stored(tmp_path):
    """Somewhere else than where it was made, as after a move."""
    with tarfile.open(ROOT / "tests/stored/format-1.tar.xz") as archive:
        archive.extractall(tmp_path / "old trial", filter="data")
    return tmp_path / "old trial"


def test_a_stored_bundle_keeps_its_id_and_finds_the_stored_boxes(stored):
    counter = ricecount.load(stored / "models/champion", "cpu")
    assert counter.model == read_baseline(stored / "baseline.json").model == MODEL
    then = [json.loads(path.read_bytes()) for path in sorted((stored / "results/boxes").glob("*.json"))]
    now = [counter.count(stored / record["file"], record["scale"]) for record in then]
    # INT8 kernels round differently from one CPU to the next, which can move a box across the threshold.
    assert sum(result.count for result in now) == pytest.approx(sum(record["count"] for record in then), rel=0.1)
    assert np.abs(now[0].boxes - then[0]["boxes"][0]).max(axis=1).min() < 3


@pytest.mark.parametrize("name", ["results", "results-2"])
def test_a_stored_results_folder_opens_whole_and_is_taken_up_again(stored, monkeypatch, name):
    monkeypatch.chdir(stored)
    with tarfile.open(ROOT / "tests/stored/results-2.tar.xz") as archive:
        archive.extractall(filter="data")
    then = [json.loads(path.read_bytes()) for path in sorted((stored / name / "boxes").glob("*.json"))]
    trial = ricecount.open_trial(name)
    for result, record in zip(trial.counts(), then, strict=True):
        assert result.to_dict() == {key: record[key] for key in record.keys() - {"made_from", "overlay"}}
    summary = trial.count("data/images", ricecount.load("champion", "cpu"), scale=1, overlays=None)
    assert [tally.file for tally in summary.counts] == [record["file"] for record in then]
    assert sum(tally.count for tally in summary.counts) == pytest.approx(sum(r["count"] for r in then), rel=0.1)


@pytest.mark.slow
def test_a_stored_workspace_shows_its_runs_trains_again_and_rolls_back(stored):
    split = (stored / "prepared/splits.csv").read_bytes()
    run("ricecount", "init", ".", cwd=stored)
    (stored / "params.yaml").write_text((stored / "params.yaml").read_text().replace("steps: 250", "steps: 20"))
    run("dvc", "repro", cwd=stored)
    assert (stored / "prepared/splits.csv").read_bytes() == split

    for version, is_the_old_one in ((2, False), (1, True)):
        run("ricecount", "promote", version, cwd=stored)
        assert (Bundle.open(stored / "models/champion").label == MODEL) == is_the_old_one

    with serving("ricecount", "runs", cwd=stored, ready="/health") as ui:
        client = mlflow.MlflowClient(str(ui.base_url))
        runs = client.search_runs([client.get_experiment_by_name("ricecount").experiment_id])
        assert [each.data.params["train.steps"] for each in runs] == ["20", "250"]
        for each in runs:
            assert ui.get("/get-artifact", params={"run_id": each.info.run_id, "path": "counts.png"}).is_success
