import csv
import json
import shutil
import subprocess

import openpyxl
import pytest
from conftest import run
from PIL import Image

from ricecount.labels.yolo import write_labels


def count(*arguments, **options):
    return run("ricecount", "count", *arguments, **options)


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_json_has_the_documented_fields_and_a_bad_file_stops_nothing(flight, counter):
    (flight / "b.jpg").write_bytes((flight / "a.jpg").read_bytes()[:9000])
    results = {line["file"]: line for line in lines(count(".", "--json", cwd=flight, status=1))}
    assert results["a.jpg"] == counter.count(flight / "a.jpg").to_dict() | {"file": "a.jpg"}
    assert " ".join(results["a.jpg"]) == "file width height count boxes scores scale area_m2 per_m2 model"
    assert list(results.pop("b.jpg")) == ["file", "error"]
    assert len(results) == 3


def test_the_table_names_the_model_and_keeps_markup_as_text(flight, counter):
    (flight / "a.jpg").rename(flight / "[red]a.jpg")
    shown = count(".", cwd=flight).stdout
    assert counter.model in shown
    assert "[red]a.jpg" in shown


def test_out_writes_a_safe_csv_boxes_and_overlays(flight):
    for _ in range(2):  # the second run must not count the first one's overlays
        results = lines(count(".", "--json", "--out", "out", cwd=flight))
    assert (flight / "out/counts.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (flight / "out/counts.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["file"] for row in rows] == ["'=1+1.jpeg", "a.jpg", "田 1/a.JPG"]
    for row, result in zip(rows, results, strict=True):
        stored = json.loads((flight / f"out/boxes/{result['file']}.json").read_text())
        assert int(row["count"]) == len(stored["boxes"]) == result["count"]
        assert Image.open(flight / f"out/overlays/{result['file']}.jpg").size == (1000, 760)


def test_a_users_own_counts_csv_is_not_overwritten(flight):
    (flight / "counts.csv").write_text("mine")
    assert "did not write it" in count(".", "--out", ".", cwd=flight, status=1).stderr
    assert (flight / "counts.csv").read_text() == "mine"


def test_another_runs_results_are_neither_overwritten_nor_mixed_in(flight):
    shutil.copy(flight / "=1+1.jpeg", flight / "田 1/a.jpg")
    count("a.jpg", "--out", "out", cwd=flight)
    for arguments in (["田 1/a.jpg"], ["=1+1.jpeg", "--min-score", 0.6]):
        assert "another run's results" in count(*arguments, "--out", "out", cwd=flight, status=1).stderr


def test_a_killed_run_goes_on_and_other_settings_are_never_mixed_in(flight, tmp_path):
    for number in range(60):
        shutil.copy(flight / "a.jpg", flight / f"copy{number}.jpg")
    arguments, boxes = (flight, "--json", "--out", tmp_path / "out"), tmp_path / "out/boxes"
    with subprocess.Popen(["ricecount", "count", *arguments], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.kill()
    finished = {path: path.stat().st_mtime_ns for path in boxes.glob("*.json")}
    assert finished

    assert lines(count(*arguments)) == lines(count(flight, "--json"))
    assert finished == {path: path.stat().st_mtime_ns for path in finished}
    assert lines(count(*arguments, "--min-score", 0.6)) == lines(count(flight, "--json", "--min-score", 0.6))
    shutil.copy(flight / "=1+1.jpeg", flight / "a.jpg")
    assert lines(count(*arguments, "--min-score", 0.6)) == lines(count(flight, "--json", "--min-score", 0.6))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["count", "a.jpg", "--model", "barley"], "there is no model 'barley': choose"),
        (["count", "a.jpg", "--model", "champion"], "not in a workspace"),
        (["count", "a.jpg", "--scale", "-1"], "the scale must be"),
        (["count", "a.jpg", "--out", "a.jpg"], "a.jpg"),
        (["count", "missing.jpg"], "missing.jpg: No such file"),
        (["evaluate", "."], "found 3 photos, but no"),
        (["sample", "."], "not empty"),
    ],
)
def test_a_mistake_gets_a_message(flight, arguments, cause):
    assert cause in run("ricecount", *arguments, cwd=flight, status=1).stderr


@pytest.mark.slow
def test_speed_times_each_runtime(counter):
    shown = run("ricecount", "speed").stdout
    assert all(text in shown for text in ("OpenVINO, int8", "ONNX Runtime, float32", "256 all threads", counter.model))


def test_evaluate_is_perfect_on_the_models_own_boxes_and_passes_over_unlabelled_photos(flight, counter):
    for name in ("a.jpg", "田 1/a.JPG"):
        write_labels((flight / name).with_suffix(".txt"), counter.count(flight / name).detections, 500, 380)
    measures = json.loads(run("ricecount", "evaluate", flight, "--json").stdout)
    assert [measures[key] for key in ("model", "photos", "f1", "rmse")] == [counter.model, 2, 1, 0]
    assert measures["map50"] > 0.97
    assert "mAP50-95" in run("ricecount", "evaluate", flight).stdout


def test_evaluate_against_counts_made_by_hand(flight, counter, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Trial 7, counted on 3 October"])
    book.active.append(["Photo", "Plot", "Count"])
    for name in ("a.jpg", "田 1/a.JPG"):
        book.active.append([name, "007", counter.count(flight / name).count + 2])
    book.save(tmp_path / "hand.xlsx")
    done = run("ricecount", "evaluate", flight, "--counts", "hand.xlsx", "--json", cwd=tmp_path)
    measures = json.loads(done.stdout)
    assert [measures[key] for key in ("photos", "bias", "rmse")] == [2, -2, 2]
    assert Image.open(tmp_path / "evaluation/scatter.png").size == (700, 700)
