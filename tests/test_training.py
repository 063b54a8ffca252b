from dataclasses import replace

import numpy as np
import pytest
import torch
from conftest import ROOT
from safetensors.torch import load_file

from ricecount.bundle import WEIGHTS
from ricecount.datasets.augment import Augmentation
from ricecount.datasets.crop import Cropping, tiles
from ricecount.detections import Detections
from ricecount.errors import SettingError
from ricecount.labels.folder import find_labelled, write_labelled
from ricecount.locate import find_bundle
from ricecount.networks.loss import disagreement
from ricecount.networks.targets import as_second
from ricecount.pipeline.params import read_params
from ricecount.training import fit as fitting
from ricecount.training.batches import Batches
from ricecount.training.export import int8_holds
from ricecount.training.fit import Job, fit
from ricecount.training.recipe import Recipe


@pytest.fixture
def job(tmp_path, paddy):
    for number, (_, pixels, labels) in enumerate(tiles(*paddy, Cropping())):
        write_labelled(tmp_path, str(number), pixels, labels)
    recipe = Recipe(batch=4, size=96, final_size=128)
    return Job("yolo-rice-lite", {}, recipe, Augmentation(), find_labelled(tmp_path), 20, tmp_path / "state.pt")


def test_an_interrupted_training_resumes_to_the_same_weights(job, monkeypatch):
    def interrupt(progress, _):
        if progress.step == 12:
            raise KeyboardInterrupt

    straight = fit(job, lambda *_: None, processes=1).state_dict()
    monkeypatch.setattr(fitting, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        fit(job, interrupt, processes=1)
    steps = []
    resumed = fit(job, lambda progress, _: steps.append(progress.step), processes=1).state_dict()
    assert steps == list(range(12, 21))
    if not torch.cuda.is_available():  # CUDA's kernels are not deterministic
        assert all(torch.equal(straight[key], resumed[key]) for key in straight)


def test_a_frozen_backbone_keeps_its_weights_while_the_rest_learns(job):
    recipe = job.recipe.model_copy(update={"frozen": 1})
    short, long = (fit(replace(job, recipe=recipe, steps=steps), lambda *_: None, processes=1) for steps in (1, 3))
    assert torch.equal(short.stem.conv.weight, long.stem.conv.weight)
    assert not torch.equal(short.score.weight, long.score.weight)


def test_adapting_keeps_the_norms_and_a_share_of_the_starting_weights(job):
    first = load_file(start := find_bundle("rice").folder / WEIGHTS)
    whole, part = (
        fit(replace(job, start=start, steps=3, recipe=recipe), lambda *_: None, processes=1).state_dict()
        for recipe in (Recipe(**job.recipe.model_dump(exclude_unset=True), preset="adapt", keep=k) for k in (0, 0.25))
    )
    assert torch.equal(whole["stem.bn.running_var"], first["stem.bn.running_var"])
    moved = [weights["stem.conv.weight"] - first["stem.conv.weight"] for weights in (whole, part)]
    assert float(moved[1].norm() / moved[0].norm()) == pytest.approx(0.75, abs=0.02)


def test_a_time_budget_ends_the_schedule_early(job):
    reports = []
    fit(
        replace(job, steps=10**6, recipe=job.recipe.model_copy(update={"minutes": 0.02})),
        lambda p, _: reports.append(p),
    )
    assert reports[-1].done == 1
    assert reports[-1].step < 10**6


@pytest.mark.slow
@pytest.mark.skipif(torch.cuda.device_count() == 1, reason="two processes need two GPUs, or none")
def test_two_processes_learn_together(job):
    losses = []
    fit(replace(job, steps=80), lambda progress, _: losses.append(progress.values["box_loss"]), processes=2)
    assert sum(losses[-5:]) < 0.9 * sum(losses[:5])


def test_the_image_cache_is_bounded_and_changes_no_batch(job):
    small, large = (Batches(job.tiles, job.augmentation, room) for room in (3_000_000, 1e9))
    assert all(map(torch.equal, small.draw(40, 64, [1])[:2], large.draw(40, 64, [1])[:2], strict=True))
    assert len(small.cache) == 2


@pytest.mark.filterwarnings("ignore:.*(fork|worker)")
def test_workers_draw_the_batches_that_one_process_would(job):
    alone, shared = (Batches(job.tiles, job.augmentation, 1e9).stream(4, 64, [1], 1.3, 7, n) for n in (0, 2))
    for _, ours, theirs in zip(range(5), alone, shared, strict=False):
        assert all(map(torch.equal, ours[:2], theirs[:2], strict=True))


def test_a_mosaic_keeps_boxes_on_their_objects(tmp_path):
    pixels, corners = np.zeros((300, 300, 3), np.uint8), np.mgrid[10:270:60, 10:270:60].reshape(2, -1).T
    for x, y in corners:
        pixels[y : y + 30, x : x + 30] = 255
    write_labelled(tmp_path, "a", pixels, Detections.certain(np.hstack([corners, corners + 30])))
    images, boxes, *_ = Batches(find_labelled(tmp_path), Augmentation(mosaic=1), 1e9).draw(20, 192, [0])
    for image, labels in zip(images, boxes.round().int(), strict=True):
        insides = [image[y1:y2, x1:x2].float().mean() for x1, y1, x2, y2 in labels if x2 > x1]
        assert len(insides) > 2
        assert min(insides) > 130


def test_the_papers_preset():
    recipe = Recipe(preset="paper", batch=10)
    assert (recipe.optimizer, recipe.learning_rate, recipe.momentum, recipe.weight_decay) == (
        "sgd",
        0.01,
        0.937,
        0.0005,
    )
    assert (recipe.size, recipe.total_steps(tiles=50, copies=1)) == (640, 3000)


@pytest.mark.parametrize(("map50", "error", "holds"), [(0.895, 4.15, True), (0.885, 3.0, False), (0.91, 4.25, False)])
def test_int8_is_used_only_if_it_keeps_both_measures(map50, error, holds):
    assert int8_holds({"map50": 0.9, "block_rmse": 4.0}, {"map50": map50, "block_rmse": error}) is holds


def edited_params(tmp_path, edit):
    (tmp_path / "params.yaml").write_bytes(edit((ROOT / "params.yaml").read_text()).encode())
    return read_params(tmp_path / "params.yaml")


def test_only_a_model_with_a_start_is_adapted(tmp_path):
    params = edited_params(tmp_path, lambda text: text.replace("start: rice", "start: null"))
    assert [params.recipe(name).total_steps(16, 1) for name in params.models] == [600, 100]


def test_params_saved_on_windows_read_the_same(tmp_path):
    assert edited_params(tmp_path, lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n")) == read_params(
        ROOT / "params.yaml"
    )


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("seed: 0", "sead: 0", "sead: Extra inputs"),
        ("brightness: 0.3", "brightness: 0,3", "augment.brightness: .*number"),
        ("preset: adapt", "preset: fast", "'quick', 'adapt', 'paper' or"),
        ("  size: 640", "\tsize: 640", r"(?s)\\t.*line \d+"),
        ("heads: 2", "heads: two", "heads: .*2 or 3"),
        ("network: yolo-rice\n", "network: yolo-rise\n", "no network 'yolo-rise'"),
    ],
)
def test_a_mistake_in_params_is_named(tmp_path, right, wrong, cause):
    with pytest.raises(SettingError, match=cause):
        edited_params(tmp_path, lambda text: text.replace(right, wrong))


@pytest.mark.parametrize("seed", range(4))
def test_the_second_half_of_paired_samples_is_the_first_mirrored_and_enlarged_in_other_colours(job, seed):
    spoiling = Augmentation(copies=0, exposure=1, saturation=0.3, jpeg=0.5)
    images, boxes, zoom = Batches(job.tiles, spoiling, 1e9).draw(8, 128, [seed], pair_zoom=1.5)
    assert 1 <= zoom <= 1.52
    expected = as_second(images[:4].float().mean(3)[:, None], zoom)
    for first, second, ours, theirs in zip(expected, images[4:], boxes[:4], boxes[4:], strict=True):
        assert np.corrcoef(first.ravel(), second.float().mean(2).ravel())[0, 1] > 0.85
        moved = ((ours[:, [2, 1, 0, 3]] - 64) * torch.tensor([-zoom, zoom] * 2) + 64).clamp(0, 128)
        assert all((moved - box).abs().amax(1).min() < 0.01 for box in theirs if box.any())


def test_only_scores_that_differ_between_a_pair_cost():
    logits = torch.randn(2, 1, 4, 6, generator=torch.Generator().manual_seed(0))
    assert disagreement([(torch.cat([logits, logits.flip(-1)]), None)], 1) == pytest.approx(0, abs=1e-9)
    assert disagreement([(torch.cat([logits, logits]), None)], 1) > 0.01
