import csv

import mlflow
import numpy as np
import pytest
from conftest import ROOT, run
from PIL import Image
from ruamel.yaml import YAML

from ricecount.datasets.simulate import write_sample
from ricecount.detections import Detections
from ricecount.images.windows import Window
from ricecount.networks.options import options_of
from ricecount.overlap import iou
from ricecount.pipeline.params import read_settings
from ricecount.pipeline.studies.counters import component_areas, count_components
from ricecount.pipeline.studies.merges import diou, fuse, giou, iob_with_bou, nms
from ricecount.pipeline.studies.variants import Variants


def test_giou_and_diou_follow_their_equations():
    a, b = np.array([[0.0, 0, 10, 10]]), np.array([[5.0, 5, 15, 15]])
    assert (giou(a, b), diou(a, b)) == pytest.approx((25 / 175 - 50 / 225, 25 / 175 - 50 / 450))


def test_a_piece_of_a_panicle_survives_iou_but_not_iob_and_fusing_joins_its_halves():
    windows = [Window(0, 0, 100, 100), Window(50, 0, 100, 100)]
    found = [Detections.certain([(90, 10, 100, 30)]), Detections.certain([(40, 10, 90, 30)])]
    assert len(nms(iou, windows, found, 0.5)) == 2
    assert iob_with_bou(windows, found, 0.6, 0.6).boxes.tolist() == [[90, 10, 140, 30]]
    halves = [found[0], Detections.certain([(0, 10, 40, 30), (50, 50, 90, 80)])]
    assert fuse([windows[0], Window(100, 0, 100, 100)], halves, 2).boxes.tolist() == [
        [90, 10, 140, 30],
        [150, 50, 190, 80],
    ]


def test_components_drop_specks_and_split_clumps():
    mask = np.zeros((60, 200), bool)
    for left, width in ((5, 10), (30, 10), (55, 10), (80, 25), (150, 2)):
        mask[10:30, left : left + width] = True
    assert count_components(component_areas(mask)) == 3 + 3


@pytest.mark.parametrize("study", ["ablation", "backbones", "detectors"])
def test_a_study_depends_on_exactly_the_variants_that_it_lists(study):
    variants = read_settings(ROOT / "pipelines/variants/params.yaml", Variants).variants
    params, pipeline = (YAML().load(ROOT / "pipelines" / study / name) for name in ("params.yaml", "dvc.yaml"))
    listed = [name for names in params["rows"].values() for name in names]
    assert listed == [dep.rpartition("/")[2] for dep in pipeline["stages"][study]["deps"] if "candidates" in dep]
    assert all(options_of(variants[name].network, variants[name].options) is not None for name in listed)
    assert params["paper"].keys() <= params["rows"].keys()


def edit(path, **changes):
    YAML().dump(dict(YAML().load(path)) | changes, path)


@pytest.mark.slow
def test_studies_run_in_a_workspace_and_leave_a_table_a_figure_and_nested_runs(tmp_path):
    run("ricecount", "init", tmp_path, "--studies")
    write_sample(tmp_path / "data", frames=4, width=640, height=640, length=56)
    studies, lite = tmp_path / "pipelines", {"network": "yolo-rice-lite", "options": {"depths": [0, 0, 0]}}
    budget = {"steps": 30, "batch": 4, "size": 128, "final_size": 128}
    edit(studies / "variants/params.yaml", budget=budget, variants={"yolov8n": lite, "nam": lite | {"large": True}})
    edit(studies / "ablation/params.yaml", rows={"YOLOv8n": ["yolov8n"], "and NAM": ["nam"]})
    pipeline = YAML().load(studies / "ablation/dvc.yaml")
    pipeline["stages"]["ablation"]["deps"] = ["../../models/studies/candidates"]
    YAML().dump(pipeline, studies / "ablation/dvc.yaml")
    edit(studies / "merging/params.yaml", model="rice", side=768, window=384, frames=1)
    edit(studies / "robustness/params.yaml", model="rice", sizes=[416])
    names, tables = ("ablation", "merging", "robustness"), {}
    run("dvc", "repro", *(f"pipelines/{name}/dvc.yaml" for name in names), cwd=tmp_path)

    client = mlflow.MlflowClient(f"sqlite:///{tmp_path / 'mlflow.db'}")
    runs = client.search_runs([client.get_experiment_by_name("ricecount").experiment_id])
    for name in names:
        with (studies / name / "results.csv").open() as file:
            tables[name] = {row["variant"]: row for row in csv.DictReader(file)}
        (parent,) = (each.info.run_id for each in runs if each.info.run_name == name)
        children = {each.info.run_name for each in runs if each.data.tags.get("mlflow.parentRunId") == parent}
        assert children == tables[name].keys()
        assert Image.open(studies / name / "results.png").width > 900
    trained, untrained = tables["ablation"].values()
    assert (trained["steps"], trained["paper_map50"], untrained["map50"]) == ("30", "0.951", "not trained")
    assert float(untrained["fps"]) > 0
    assert float(tables["merging"]["simulated: ours"]["f1"]) > 0.7
    assert float(tables["robustness"]["all"]["map50"]) > 0.7
    assert not (tmp_path / "models/champion").exists()
