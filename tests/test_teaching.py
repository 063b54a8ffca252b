from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import Dinov2Config, Dinov2Model

from ricecount.bundle import WEIGHTS
from ricecount.datasets.augment import Augmentation
from ricecount.detections import Detections
from ricecount.errors import ModelError
from ricecount.evaluation.matching import match
from ricecount.labels.folder import find_labelled, write_labelled
from ricecount.locate import find_bundle
from ricecount.networks.catalogue import build_network, read_trained
from ricecount.networks.targets import Targets, answer_of, with_answer
from ricecount.runtimes.suppress import suppress
from ricecount.training.fit import Job, fit
from ricecount.training.recipe import Recipe
from ricecount.training.teaching import label

RICE = find_bundle("rice").folder


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    """A DINOv2 of toy size, so that nothing is downloaded."""
    folder = tmp_path_factory.mktemp("dinov2")
    torch.manual_seed(0)
    Dinov2Model(Dinov2Config(hidden_size=16, num_hidden_layers=4, num_attention_heads=2)).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def job(tmp_path, paddy):
    for number in range(3):
        labels = paddy[1].shifted(-256 * number, 0).clipped(256, 256, 0.25)
        write_labelled(tmp_path, str(number), paddy[0][:256, 256 * number : 256 * (number + 1)], labels)
    recipe = Recipe(batch=4, size=128, final_size=128, spread=0.22)
    return Job("yolo-rice-lite", {}, recipe, Augmentation(), find_labelled(tmp_path), 40, tmp_path / "state.pt")


@pytest.mark.parametrize("rate", [0, 0.05])
def test_a_teacher_learns_and_its_backbone_only_at_its_own_rate(backbone, job, rate):
    options, losses = {"backbone": backbone, "backbone_rate": rate}, []
    job = replace(job, network="teacher", options=options, recipe=job.recipe.model_copy(update={"optimizer": "adamw"}))
    trained = fit(job, lambda progress, _: losses.append(progress.values["score_loss"]), processes=1)
    assert np.mean(losses[-5:]) < 0.8 * np.mean(losses[:5])
    pairs = zip(trained.dino.parameters(), build_network("teacher", options).dino.parameters(), strict=True)
    moved = max((after - before).abs().max().item() for after, before in pairs)
    assert (moved > 0) == (rate > 0)
    assert moved <= job.steps * job.recipe.learning_rate * rate


@pytest.mark.parametrize("strides", [(8,), (8, 16)])
def test_a_teachers_answer_gives_its_boxes_at_each_level_and_mirrors_them_for_pairs(counter, tile, strides):
    pixels = tile[:256, :320]
    answer = answer_of(read_trained(RICE)[1].eval(), torch.tensor(pixels[None]).permute(0, 3, 1, 2) / 255, pairs=True)
    cells = sum(256 * 320 // stride**2 for stride in strides)
    unlabelled = Targets(torch.zeros(2, cells, 4), *torch.zeros(2, 2, cells, 1), torch.zeros(2, cells))
    targets, expected = with_answer(unlabelled, answer, strides, 1), counter.count(pixels, 1).detections
    last = np.s_[-256 * 320 // strides[-1] ** 2 :]
    assert len(expected) > 5
    for boxes, scores, truth in zip(targets.boxes, targets.scores, (expected, expected.mirrored(320)), strict=True):
        taught = suppress(Detections(boxes[last].numpy(), scores[last, 0].numpy()).above(0.15), 0.4)
        assert match(taught, truth, [0.6]).sum() >= 0.8 * len(truth)


def test_a_network_learns_from_its_teacher_where_the_labels_say_nothing(job, tile):
    for photo in job.tiles:
        photo.labels.write_text("")
    recipe = job.recipe.model_copy(update={"imitation": 1, "consistency": 1, "learning_rate": 0.003})
    job, teacher = replace(job, recipe=recipe, start=RICE / WEIGHTS), read_trained(RICE)[1].eval()
    images = torch.tensor(tile[None, :256, :256]).permute(0, 3, 1, 2) / 255
    alone, taught = (fit(replace(job, teacher=given), lambda *_: None, processes=1) for given in (None, teacher))
    alone, taught, expected = (network(images)[0][0].sigmoid().sum() for network in (alone, taught, teacher.cpu()))
    assert alone < 0.2 * expected < 0.6 * expected < taught


def test_a_missing_backbone_is_named(tmp_path):
    with pytest.raises(ModelError, match="cannot load its backbone"):
        build_network("teacher", {"backbone": str(tmp_path)})


def test_labels_from_every_flip_and_scale_land_on_the_panicles_once(counter, paddy, tile):
    truth = paddy[1].clipped(*tile.shape[1::-1], 0.25)
    found = label(counter, tile, [1.1, 1.2, 1.3, 1.4]).above(counter.thresholds.score)
    assert len(found) == pytest.approx(len(truth), rel=0.2)
    assert match(found, truth, [0.5]).sum() > 0.7 * len(truth)
