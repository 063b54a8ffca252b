"""What a workspace takes from the package, and what makes its stages stale."""

import re
import shutil
import sys
import tarfile

import pytest
from conftest import ROOT, run

from ricecount.digest import PACKAGE
from ricecount.errors import SettingError
from ricecount.locate import find_bundle
from ricecount.offline import SWITCHES
from ricecount.pipeline import fingerprint, template
from ricecount.pipeline.params import read_params
from ricecount.workspace import Workspace


def files_behind(stage):
    return {path.relative_to(PACKAGE).as_posix() for each in fingerprint.CODE[stage] for path in PACKAGE.glob(each)}


def test_pipelines_name_only_fingerprints_and_those_only_files_that_exist(tmp_path):
    template.copy_template(tmp_path, with_studies=True)
    text = "".join(path.read_text() for path in tmp_path.rglob("dvc.yaml"))
    assert "src/" not in text
    assert set(re.findall(r"fingerprints/(\w+)", text)) == {*fingerprint.CODE, "start"}
    assert [each for patterns in fingerprint.CODE.values() for each in patterns if not any(PACKAGE.glob(each))] == []


def test_the_spreadsheet_reader_is_behind_no_stage_but_the_package():
    readers = {"labels/sheet.py", "tables/table.py"}
    assert [stage for stage in fingerprint.CODE if files_behind(stage) & readers] == ["package"]


def test_a_changed_start_folder_changes_only_its_models_fingerprint(tmp_path):
    start, workspace = shutil.copytree(find_bundle("rice").folder, tmp_path / "mine"), Workspace(tmp_path)
    (tmp_path / "params.yaml").write_text((ROOT / "params.yaml").read_text().replace("start: rice", f"start: {start}"))

    def fingerprints():
        fingerprint.run(workspace, read_params(tmp_path / "params.yaml"))
        return {(path.name, path.read_text()) for path in workspace.fingerprints.iterdir()}

    before = fingerprints()
    shutil.copyfile(find_bundle("wheat").folder / "weights.safetensors", start / "weights.safetensors")
    assert [name for name, _ in fingerprints() - before] == ["start-yolo-rice-lite"]


@pytest.mark.parametrize("is_edited", [False, True])
def test_an_old_workspace_is_updated_where_it_was_not_edited(tmp_path, is_edited):
    with tarfile.open(ROOT / "tests/stored/format-1.tar.xz") as archive:
        archive.extractall(tmp_path, [archive.getmember(f"./{name}.yaml") for name in ("dvc", "params")], filter="data")
    pipeline, params = tmp_path / "dvc.yaml", (tmp_path / "params.yaml").read_bytes()
    pipeline.write_bytes(pipeline.read_bytes().replace(b"\n", b"\r\n") + b"# mine" * is_edited)
    updated, edited = template.copy_template(tmp_path, with_studies=False)
    template.link_code(Workspace(tmp_path))
    assert (updated, set(edited)) == (
        ([], {"dvc.yaml", "params.yaml"}) if is_edited else (["dvc.yaml"], {"params.yaml"})
    )
    assert (tmp_path / "params.yaml").read_bytes() == params
    assert (tmp_path / "src").exists() == is_edited
    assert all((tmp_path / name).exists() for name in re.findall(r"src/ricecount[\w/.]*", pipeline.read_text()))
    if is_edited:
        with pytest.raises(SettingError, match="need the stage `fingerprint`"):
            template.copy_template(tmp_path, with_studies=True)


def test_an_old_workspaces_monitoring_is_not_taken_for_edited(tmp_path):
    with tarfile.open(ROOT / "tests/stored/format-1.tar.xz") as archive:
        archive.extractall(tmp_path, [each for each in archive if each.name.startswith("./monitoring")], filter="data")
    updated, edited = template.copy_template(tmp_path, with_studies=False)
    assert ("monitoring/rules.yml" in updated, edited) == (True, {})


def test_a_later_template_replaces_the_copies_that_were_not_edited(tmp_path, monkeypatch):
    for folder in (later := tmp_path / "later", mine := tmp_path / "mine"):
        template.copy_template(folder, with_studies=False)
    for path in (later / "bentofile.yaml", later / "params.yaml", mine / "params.yaml"):
        path.write_text(f"{path.read_text()}# {path.parent.name}\n")
    monkeypatch.setattr(template, "TEMPLATE", later)
    assert template.copy_template(mine, False) == (["bentofile.yaml"], {"params.yaml": later / "params.yaml"})


def test_importing_and_counting_leave_the_environment_as_it_was(flight, monkeypatch):
    for switch in SWITCHES:
        monkeypatch.delenv(switch, raising=False)
    monkeypatch.setenv("ULTRALYTICS_API_KEY", "mine")
    script = (
        "import os, sys; before = dict(os.environ); import ricecount; "
        "ricecount.open_trial('out').count('a.jpg', ricecount.load('rice', 'cpu'), scale=1); "
        "print(sorted(set(os.environ.items()) ^ set(before.items())))"
    )
    assert run(sys.executable, "-c", script, cwd=flight).stdout == "[]\n"
