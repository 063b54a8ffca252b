"""A user's whole path from a clean install, with real DVC, MLflow and BentoML. Tests share a workspace, in order."""

import csv
import json
import os
import sys
import tomllib
from pathlib import Path

import mlflow
import pytest
from conftest import ROOT, run
from environments import GIT, LOOPBACK, Environment, git_url
from ruamel.yaml import YAML
from servers import serving

from ricecount.bundle import Bundle
from ricecount.datasets.simulate import write_sample
from ricecount.evaluation.held_out import CrossValidation
from ricecount.locate import find_bundle
from ricecount.offline import SWITCHES

pytestmark = pytest.mark.slow

BENTOML = ("env", "BENTOML_DO_NOT_TRACK=true", "bentoml")  # as the docs say to run it
MODELS = ("yolo-rice-lite", "yolo-rice")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Every command comes from here, and none from the checkout's environment."""
    folder = tmp_path_factory.mktemp("extras")
    requirement = f"ricecount[train] @ {git_url(folder / 'repository')}"
    # Torch's GPU libraries would take minutes to unpack.
    environment = Environment(
        folder / "venv", requirement, "--no-compile", borrowed=("nvidia", "nvidia_[cn]*", "triton*")
    )
    others = [each for each in os.get_exec_path() if Path(each) != Path(sys.executable).parent]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", os.pathsep.join([str(environment.bin), *others]))
        for switch in (*SWITCHES, "PYTHONPATH"):  # a user's shell does not have them
            patch.delenv(switch, raising=False)
        yield environment


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, installed):
    root = tmp_path_factory.mktemp("season") / "my trial"
    write_sample(root.parent / "photos", frames=6, width=1600, height=1300, length=90)
    run("ricecount", "init", root)
    run("ricecount", "import", "../photos", "--credit", "Simulated rice", cwd=root)
    params = (root / "params.yaml").read_text().replace("fewest_panicles: 3000", "fewest_panicles: 0")
    (root / "params.yaml").write_text(
        params.replace("steps: null", "steps: 60\n  batch: 8\n  size: 192\n  final_size: 256")
    )
    run(*GIT, "add", ".", cwd=root)
    run(*GIT, "commit", "-m", "Start", cwd=root)
    run("dvc", "repro", cwd=root)
    return root


@pytest.fixture
def client(workspace):
    return mlflow.MlflowClient(f"sqlite:///{workspace / 'mlflow.db'}")


def stages_run(workspace, *arguments):
    output = run("dvc", "repro", *arguments, cwd=workspace).stdout
    stages = [line.split("'")[1] for line in output.splitlines() if line.startswith("Running stage")]
    return [stage for stage in stages if stage != "fingerprint"]


def counted(workspace, model):
    return json.loads(
        run("ricecount", "count", "../photos/images/paddy_00.jpg", "--model", model, "--json", cwd=workspace).stdout
    )


def served(workspace, command=(*BENTOML, "serve", "ricecount:latest", "--host", "127.0.0.1"), cwd=None):
    with serving(*command, cwd=cwd) as service:
        photo = (workspace.parent / "photos/images/paddy_00.jpg").read_bytes()
        answer = service.post("/count", files={"image": ("../photos/images/paddy_00.jpg", photo)}).json()
        assert "ricecount_panicles_total" in service.get("/metrics").text
    return answer


def parts(workspace):
    with (workspace / "prepared/splits.csv").open() as file:
        return {row["photo"]: row["part"] for row in csv.DictReader(file)}


def test_a_second_repro_does_nothing(workspace):
    assert stages_run(workspace) == []
    assert "md5" in YAML().load(workspace / "data.dvc")["outs"][0]


def test_both_networks_learn_and_dvc_shows_it(workspace):
    shown = json.loads(run("dvc", "metrics", "show", "--json", cwd=workspace).stdout)[""]["data"]
    assert all(shown[f"reports/{name}/metrics.json"]["data"]["map50"] > 0.5 for name in MODELS)
    assert len(json.loads(run("dvc", "plots", "show", "--json", cwd=workspace).stdout)["data"]) == 6


def test_no_photo_is_in_two_parts_and_only_training_photos_are_augmented(workspace):
    train, augmented, val, test = (
        {path.name.split("-")[0] for path in (workspace / "prepared" / part / "images").iterdir()}
        for part in ("train", "augmented", "val", "test")
    )
    assert train == augmented
    assert (len(train), len(val), len(test), len(train | val | test)) == (4, 1, 1, 6)


def test_mlflow_has_the_whole_record(workspace, client):
    champion = Bundle.open(workspace / "models/champion")
    version = client.get_model_version_by_alias("ricecount", "champion")
    assert version.tags["bundle"] == champion.id
    assert len(client.search_model_versions()) == 3 + (champion.card.name == "rice" and not champion.card.figures)
    lite = Bundle.open(workspace / "models/candidates/yolo-rice-lite")
    version = client.search_model_versions(f"tags.bundle = '{lite.id}'")[0]
    record = client.get_run(version.run_id).data
    assert record.tags["mlflow.source.git.commit"] == run("git", "rev-parse", "HEAD", cwd=workspace).stdout.strip()
    assert (record.params["train.steps"], record.params["data_hash"]) == ("60", lite.card.data_hash)
    assert record.metrics["test/map50"] == lite.card.figures["test"]["map50"]
    assert len(client.get_metric_history(version.run_id, "box_loss")) == 40
    assert {"counts.png", "overlays", "precision_recall.png"} <= {a.path for a in client.list_artifacts(version.run_id)}
    assert not list((workspace / "mlruns").rglob("*.pkl"))
    assert lite.card.credit.startswith(f"Simulated rice\nStarted from {record.params['start']}")


def test_the_shipped_model_is_the_start_and_the_first_champion_to_beat(workspace):
    with (workspace / "reports/contests.csv").open() as file:
        entries = list(csv.DictReader(file))
    lite = Bundle.open(workspace / "models/candidates/yolo-rice-lite").card
    assert entries[0]["model"] == lite.training["start"] == find_bundle("rice").label
    assert [entry["model"] for entry in entries if entry["won"] == "True"] == [counted(workspace, "champion")["model"]]
    rice = find_bundle("rice").card
    assert lite.geometry.typical_mm == rice.geometry.typical_mm
    assert lite.training["recipe"]["softness"] == rice.training["recipe"]["softness"]


def test_the_training_photos_are_cross_validated_and_cannot_calibrate(workspace):
    model = workspace / "models/candidates/yolo-rice-lite"
    assert len(CrossValidation.read(model).centres) == 4
    run("ricecount", "count", "../photos", "--model", model, "--out", "results", "--no-overlays", cwd=workspace)
    run("ricecount", "calibrate", "results", "--draw", 10, cwd=workspace)
    with (workspace / "results/calibration/squares.csv").open(encoding="utf-8-sig") as file:
        drawn = {Path(row["file"]).name for row in csv.DictReader(file)}
    assert drawn == {Path(photo).name for photo, part in parts(workspace).items() if part == "test"}


def test_the_reported_figures_are_the_deployed_ones(workspace):
    model = workspace / "models/candidates/yolo-rice-lite"
    measures = json.loads(run("ricecount", "evaluate", workspace / "prepared/test", "--model", model, "--json").stdout)
    assert measures.items() >= Bundle.open(model).card.figures["test"].items()
    assert counted(workspace, "models:/ricecount@champion") == counted(workspace, "champion")


def test_the_bento_holds_the_champion_and_no_data_and_counts_as_the_cli_does(workspace):
    assert served(workspace) == counted(workspace, "champion")
    folder = run(*BENTOML, "get", "ricecount:latest", "-o", "path").stdout.strip()
    files = {name for _, _, names in os.walk(folder) for name in names}
    assert {"card.json", "counter.py", "index.html"} <= files
    assert not any(name.endswith((".jpg", ".db")) for name in files)


def test_serve_counts_with_the_champion(workspace):
    answer = served(workspace, ("ricecount", "serve", "--model", "champion"), cwd=workspace)
    assert answer == counted(workspace, "champion")


def test_a_rollback_survives_repro_and_rebuilds_the_bento(workspace, client):
    before = counted(workspace, "champion")
    other = 1 + int(client.get_model_version_by_alias("ricecount", "champion").version) % 3
    assert "cannot supply" in run("ricecount", "promote", 9, cwd=workspace, status=1).stderr
    run("ricecount", "promote", other, cwd=workspace / "data")
    assert stages_run(workspace) == ["promote", "package"]
    assert int(client.get_model_version_by_alias("ricecount", "champion").version) == other
    assert before["model"] != served(workspace)["model"] == counted(workspace, f"models:/ricecount/{other}")["model"]


def test_a_version_can_challenge_the_champion_and_lose(workspace, client):
    with (workspace / "reports/contests.csv").open() as file:
        worst = max(csv.DictReader(file), key=lambda entry: float(entry["rmse"]))["model"]
    (version,) = client.search_model_versions(f"tags.bundle = '{worst.split()[1]}'")
    before = counted(workspace, "champion")["model"]
    assert (
        f"The champion is {before}" in run("ricecount", "promote", version.version, "--if-better", cwd=workspace).stdout
    )


def test_the_gpu_bento_has_the_gpu_runner_and_torch_and_the_cpu_one_neither(workspace):
    def contents():
        folder = Path(run(*BENTOML, "get", "ricecount:latest", "-o", "path").stdout.strip())
        return YAML().load(folder / "bento.yaml")["labels"]["runner"], "torch" in (
            folder / "env/python/requirements.txt"
        ).read_text().split()

    params = (workspace / "params.yaml").read_text()
    for device, expected in (
        ("cuda", ("gpu_runner", True)),
        ("cpu", ("cpu_runner", False)),
    ):
        (workspace / "params.yaml").write_text(params.replace("device: cpu", f"device: {device}"))
        assert stages_run(workspace, "--no-run-cache") == ["package"]
        assert contents() == expected


def test_a_colleague_gets_the_data_and_the_champion_through_a_remote(workspace):
    run("dvc", "remote", "add", "--default", "shared", workspace.parent / "remote", cwd=workspace)
    run("ricecount", "suggest", "../photos/images/paddy_00.jpg", cwd=workspace)
    run(*GIT, "add", ".", cwd=workspace)
    assert ".jpg" not in run(*GIT, "commit", "-m", "Train", cwd=workspace).stdout
    run("dvc", "push", cwd=workspace)
    run("git", "clone", workspace, clone := workspace.parent / "clone")
    run("ricecount", "init", ".", cwd=clone)
    run("dvc", "pull", cwd=clone)
    assert stages_run(clone) == []
    assert counted(clone, "champion") == counted(workspace, "champion")


def test_an_upgrade_makes_the_changed_stage_stale(workspace, installed):
    code = installed.packages / "ricecount/training/graphs.py"
    original = code.read_bytes()
    code.write_bytes(original + b"# changed\n")
    run("dvc", "repro", "fingerprint", cwd=workspace)
    stale = set(json.loads(run("dvc", "status", "--json", cwd=workspace).stdout))
    code.write_bytes(original)
    assert stale == {*(f"export@{name}" for name in MODELS), "fingerprint", "package"}


def test_a_model_waits_while_labels_are_too_few_for_it(workspace):
    params = (workspace / "params.yaml").read_text()
    (workspace / "params.yaml").write_text(params.replace("fewest_panicles: 0", "fewest_panicles: 100000"))
    assert "yolo-rice is not trained" in run("dvc", "repro", "promote", cwd=workspace).stdout
    assert run("dvc", "metrics", "show", "--json", cwd=workspace).stdout.count('"map50"') == 1
    assert not run("dvc", "plots", "show", cwd=workspace).stderr


def test_new_photos_move_no_old_one_and_a_faulty_label_stops_the_pipeline(workspace):
    before = parts(workspace)
    write_sample(workspace.parent / "more", frames=5, width=500, height=400, length=90)
    run("ricecount", "import", "../more", cwd=workspace)
    assert stages_run(workspace, "split") == ["validate", "split"]
    assert parts(workspace).items() > before.items()

    (workspace / "data/more/labels/paddy_00.txt").write_text("0 .5 .5 .1 .1\n0 .5 .5 0 0\n")
    assert "paddy_00.txt, line 2: the box has no area" in run("dvc", "repro", cwd=workspace, status=255).stderr
    assert "Faults: 1" in (workspace / "reports/validation.html").read_text()


def test_no_command_above_reached_beyond_loopback(workspace, installed):
    with serving("ricecount", "runs", cwd=workspace, ready="/health") as ui:
        assert "MLflow" in ui.get("/").text
    assert "127.0.0.1" in installed.hosts()
    assert installed.hosts() <= LOOPBACK


def test_the_bento_asks_for_the_projects_own_versions():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    ours = {line.split(";")[0] for line in project["dependencies"] + project["optional-dependencies"]["serve"]}
    assert set(YAML().load(ROOT / "bentofile.yaml")["python"]["packages"]) <= ours
