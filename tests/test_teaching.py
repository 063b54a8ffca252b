from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import Dinov2Config, Dinov2Model

from ricecount.datasets.augment import Augmentation
from ricecount.errors import ModelError
from ricecount.evaluation.matching import match
from ricecount.labels.folder import find_labelled, write_labelled
from ricecount.networks.catalogue import build_network
from ricecount.training.fit import Job, fit
from ricecount.training.recipe import Recipe
from ricecount.training.teaching import label


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    """A DINOv2 of toy size, so that nothing is downloaded."""
    folder = tmp_path_factory.mktemp("dinov2")
    torch.manual_seed(0)
    Dinov2Model(Dinov2Config(hidden_size=16, num_hidden_layers=4, num_attention_heads=2)).save_pretrained(folder)
    return str(folder)


def test_a_teacher_learns_while_its_backbone_sees_each_tile_once(backbone, tmp_path, paddy):
    for number in range(3):
        labels = paddy[1].shifted(-128 * number, 0).clipped(128, 128, 0.25)
        write_labelled(tmp_path, str(number), paddy[0][:128, 128 * number : 128 * (number + 1)], labels)
    unchanged = Augmentation(copies=0, blur=0, noise=0, crop=1, brightness=0, contrast=0, hue=0, mosaic=0)
    job = Job(
        "teacher",
        {"backbone": backbone, "feature_cache": str(tmp_path / "features")},
        Recipe(batch=3, size=128, final_size=128, optimizer="adamw"),
        unchanged.model_copy(update={"turns": False, "flips": False}),
        find_labelled(tmp_path),
        40,
        tmp_path / "state.pt",
    )
    losses = []
    cached = fit(job, lambda progress, _: losses.append(progress.values["box_loss"]), processes=1)
    assert np.mean(losses[-5:]) < 0.8 * np.mean(losses[:5])
    assert len(list((tmp_path / "features").iterdir())) == 3
    plain = fit(replace(job, options={"backbone": backbone}), lambda *_: None, processes=1)
    assert all(map(torch.equal, cached.state_dict().values(), plain.state_dict().values(), strict=True))


def test_a_missing_backbone_is_named(tmp_path):
    with pytest.raises(ModelError, match="cannot load its backbone"):
        build_network("teacher", {"backbone": str(tmp_path)})


def test_labels_from_every_flip_and_scale_land_on_the_panicles_once(counter, paddy, tile):
    truth = paddy[1].clipped(*tile.shape[1::-1], 0.25)
    found = label(counter, tile, [1.1, 1.2, 1.3, 1.4]).above(counter.thresholds.score)
    assert len(found) == pytest.approx(len(truth), rel=0.2)
    assert match(found, truth, [0.5]).sum() > 0.7 * len(truth)
