import json
import shutil
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from conftest import run

import ricecount
from ricecount.bundle import CARD
from ricecount.counting.result import Failure
from ricecount.errors import ModelError, SettingError
from ricecount.evaluation.matching import match
from ricecount.evaluation.tune import tune_thresholds
from ricecount.images.photo import encode_jpeg
from ricecount.labels.folder import find_labelled, write_labelled
from ricecount.locate import find_bundle
from ricecount.runtimes import choose
from ricecount.runtimes.onnxruntime import OnnxRuntime
from ricecount.runtimes.openvino import OpenVinoRuntime
from ricecount.runtimes.pytorch import TorchRuntime

RICE = find_bundle("rice")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def agreement(a, b):
    return 2 * match(a.detections, b.detections, [0.7]).sum() / (a.count + b.count)


@pytest.mark.parametrize(
    ("make", "precision", "least"),
    [
        (OnnxRuntime, "float32", 0.995),
        (OnnxRuntime, "int8", 0.95),
        (lambda graph: TorchRuntime.from_graph(graph, "cpu"), "float32", 0.995),
        (lambda graph: TorchRuntime.from_graph(graph, "cpu"), "int8", 0.97),
        pytest.param(lambda graph: TorchRuntime.from_graph(graph, "cuda"), "int8", 0.97, marks=needs_gpu),
    ],
)
def test_every_runtime_gives_the_counts_of_openvino(counter, paddy, make, precision, least):
    graph = RICE.graph(precision)
    ours, reference = replace(counter, runtime=make(graph)), replace(counter, runtime=OpenVinoRuntime(graph))
    jpeg = encode_jpeg(paddy[0])
    for scale in (1, 0.8):
        found, expected = ours.count(jpeg, scale), reference.count(jpeg, scale)
        assert expected.count > 200
        assert found.count == pytest.approx(expected.count, rel=(1 - least) / 2, abs=1)
        assert agreement(found, expected) >= least
    assert ours.count(np.zeros((40, 50, 3), np.uint8)).count == 0
    assert isinstance(next(ours.count_many([jpeg[: len(jpeg) // 2]])), Failure)


@pytest.mark.parametrize("window", [640, 896, 1472])
def test_windows_give_the_count_of_the_whole_frame(counter, paddy, window):
    whole = replace(counter, window=2048).count(paddy[0])
    assert replace(counter, window=window).count(paddy[0]).count == pytest.approx(whole.count, rel=0.015)


def test_a_path_its_bytes_and_its_pixels_count_alike(counter, flight):
    from PIL import Image

    path = flight / "a.jpg"
    results = [counter.count(source) for source in (path, str(path), path.read_bytes(), np.asarray(Image.open(path)))]
    assert results[0].count > 10
    assert all(np.array_equal(result.boxes, results[0].boxes) for result in results)


def test_results_do_not_depend_on_load(counter, paddy):
    pictures = [paddy[0][: 300 + 150 * i, : 1700 - 100 * i] for i in range(9)] * 2
    alone = [counter.count(picture).to_dict() for picture in pictures]
    assert [result.to_dict() for result in counter.count_many(pictures)] == alone


def test_boxes_are_in_the_pixels_of_the_photo_at_any_scale(counter, tile):
    small, large = counter.count(tile), counter.count(tile.repeat(2, 0).repeat(2, 1), scale=0.5)
    assert (large.width, large.scale) == (2 * small.width, 0.5)
    assert agreement(small, replace(large, detections=large.detections.scaled(0.5, 0.5))) > 0.7


def test_a_picture_of_one_pixel_counts_zero(counter):
    assert counter.count(np.zeros((1, 1, 3), np.uint8)).to_dict()["boxes"] == []


@pytest.mark.parametrize("options", [{"scale": "big"}, {"scale": 0}, {"scale": "nan"}, {"min_score": 1.5}])
def test_options_out_of_range_are_refused(counter, tile, options):
    with pytest.raises(SettingError, match="must be"):
        counter.count(tile, **options)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_a_card_that_torch_has_no_kernels_for_is_named_and_the_cpu_counts(monkeypatch, caplog):
    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nand advice on debugging")

    monkeypatch.setattr(choose, "_why_no_cuda", choose._why_no_cuda.__wrapped__)
    monkeypatch.setattr(choose, "ctypes", SimpleNamespace(CDLL=lambda _: SimpleNamespace(cuInit=lambda _: 0)))
    monkeypatch.setattr(torch, "ones", fail)
    assert isinstance(ricecount.load("wheat").runtime, OpenVinoRuntime)
    assert "Only the CPU can be used" in caplog.text
    with pytest.raises(ModelError, match=r"no kernel image is available\)$"):
        ricecount.load("wheat", "cuda")


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_cuda_without_a_gpu_is_a_clear_error():
    with pytest.raises(ModelError, match="cannot count on cuda"):
        ricecount.load("wheat", "cuda")


def test_counting_imports_nothing_heavy(flight):
    script = "import sys, ricecount.cli.main; ricecount.load('rice', 'cpu').count(sys.argv[1]); print(*sys.modules)"
    modules = set(run(sys.executable, "-c", script, flight / "a.jpg").stdout.split())
    assert "openvino" in modules
    assert not modules & {"torch", "ultralytics", "mlflow", "dvc", "cv2", "pandas", "scipy", "rasterio"}


def test_tuning_finds_the_threshold_that_made_the_labels(counter, paddy, tmp_path):
    write_labelled(tmp_path, "a", paddy[0], counter.count(encode_jpeg(paddy[0]), min_score=0.5).detections)
    tuned = tune_thresholds(counter, find_labelled(tmp_path))
    assert tuned.score == pytest.approx(0.5, abs=0.03)


def test_too_few_panicles_choose_no_thresholds(counter, tile, tmp_path):
    write_labelled(tmp_path, "a", tile, counter.count(tile).detections[:20])
    assert tune_thresholds(counter, find_labelled(tmp_path)) is None


@pytest.mark.parametrize(
    ("name", "credit"), [("wheat", "Global Wheat Head Detection"), ("rice", "MPRT-DETR"), ("yolo-rice", "MPRT-DETR")]
)
def test_the_packaged_models_are_small_and_credited(name, credit):
    bundle = find_bundle(name)
    assert sum(path.stat().st_size for path in bundle.folder.iterdir()) <= 8_000_000
    assert credit in bundle.card.credit


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        (CARD, "{", "not a model bundle"),
        (CARD, json.dumps({"format": 2}), "upgrade ricecount"),
        (CARD, json.dumps({"format": 1}), "name: Field required"),
        (RICE.graph().name, "not a graph", "damaged"),
    ],
)
def test_a_damaged_bundle_is_a_clear_error(tmp_path, file, content, cause):
    folder = shutil.copytree(RICE.folder, tmp_path / "model")
    (folder / file).write_text(content)
    with pytest.raises(ModelError, match=cause):
        ricecount.load(folder, "cpu")


def test_a_program_that_has_dropped_its_models_survives_a_signal():
    program = """
import gc, signal, ricecount
first, second = ricecount.load("rice", "cpu"), ricecount.load("wheat", "cpu")
del first, second
gc.collect()
signal.signal(signal.SIGINT, lambda *_: print("handled"))
signal.raise_signal(signal.SIGINT)
"""
    assert run(sys.executable, "-c", program).stdout == "handled\n"
