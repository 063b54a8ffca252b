"""The contest for the champion, and the cross-validation that it rests on where labels are few."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st
from test_splitting import members

from ricecount.bundle import Bundle, Thresholds
from ricecount.datasets.augment import Augmentation
from ricecount.datasets.split import deal_folds
from ricecount.detections import Detections
from ricecount.errors import ModelError
from ricecount.evaluation.held_out import CROSS_VALIDATION, CrossValidation
from ricecount.images.origin import origin_of
from ricecount.labels.folder import find_labelled, write_labelled
from ricecount.locate import find_bundle
from ricecount.networks.catalogue import read_trained
from ricecount.training import folds as folding
from ricecount.training.champion import make_champion
from ricecount.training.contest import CHANCE, Contest, Entry, beats, hold_contest
from ricecount.training.export import _tuned
from ricecount.training.recipe import Recipe
from ricecount.workspace import Workspace

ERRORS = np.random.default_rng(0).normal(0, 4, 18)


@pytest.fixture
def photos(tmp_path, paddy, counter):
    """Their labels are the boxes of `rice`."""
    for number in range(4):
        pixels = paddy[0][400 * number :][:384, :640].copy()
        write_labelled(tmp_path / "photos", str(number), pixels, counter.count(pixels).detections)
    return find_labelled(tmp_path / "photos")


@pytest.mark.parametrize(
    ("tuned", "new", "seconds", "expected"),
    [
        (ERRORS, ERRORS / 2, 9, "new"),
        (ERRORS, ERRORS[::-1] * 0.9, 1, "old"),  # a lower RMSE, but by luck
        (ERRORS, ERRORS * 1.02, 0.5, "new"),
        (ERRORS, ERRORS * 1.02, 0.9, "old"),
        (ERRORS, ERRORS * 1.05, 0.1, "old"),
        (ERRORS / 3, ERRORS / 2, 1, "tuned"),
        (ERRORS / 2, ERRORS[::-1] * 0.45, 1, "tuned"),
        (ERRORS[::-1] * 0.95, ERRORS[::-1], 1, "old"),
    ],
)
def test_a_challenger_wins_by_more_than_chance_or_in_a_tie_by_speed(tuned, new, seconds, expected):
    holders = [Entry("old", ERRORS, ERRORS, 1), Entry("tuned", tuned, tuned, 1)]
    challengers = [Entry("poor", ERRORS * 2, ERRORS / 9, 0.01), Entry("new", new, new, seconds)]
    assert Contest(holders, challengers, 18).winner.bundle == expected


@pytest.mark.parametrize(("share", "expected"), [(0.9, "new"), (1.1, "old")])
def test_small_blocks_prove_a_gain_but_never_make_up_for_a_worse_count(share, expected):
    new = Entry("new", ERRORS[::-1] * share, ERRORS / 2, 1)
    assert Contest([Entry("old", ERRORS, ERRORS, 1)], [new], 18).winner.bundle == expected


def test_an_equal_model_seldom_wins_and_two_blocks_prove_nothing():
    pairs = np.random.default_rng(0).normal(0, 4, (100, 2, 18))
    assert np.mean([beats(*pair) for pair in pairs]) <= 1.5 * CHANCE
    assert not beats(np.zeros(2), np.full(2, 50))


@given(st.lists(st.integers(0, 7), min_size=1, max_size=20), st.integers(1, 8))
def test_folds_hold_every_photo_once_and_share_no_ground(grounds, flight):
    photos = [members([number], group=each, likely_group=each // flight)[0] for number, each in enumerate(grounds)]
    folds = deal_folds(photos)
    assert len(folds) == (2 if len(set(grounds)) > 1 else 0)
    if folds:
        assert sorted(folds[0] + folds[1], key=photos.index) == photos
        by = "likely_group" if len({photo.likely_group for photo in photos}) > 1 else "ground"
        assert not {getattr(photo, by) for photo in folds[0]} & {getattr(photo, by) for photo in folds[1]}


def test_each_photo_is_counted_by_a_model_trained_without_it(photos, tmp_path, monkeypatch):
    (card, network), jobs = read_trained(find_bundle("rice").folder), []
    monkeypatch.setattr(folding, "fit", lambda job, _: jobs.append(job) or network.eval())
    job = folding.Job(card.network, {}, Recipe(), Augmentation(), photos, 10, tmp_path / "state.pt")
    validated = folding.cross_validate(job, card, [{"0": photos[0], "1": photos[1]}, {"2": photos[2]}])
    assert [(job.tiles, job.steps) for job in jobs] == [(photos[2:], 5), ([*photos[:2], photos[3]], 5)]
    assert validated.counted_in(photos[3]) is None
    assert len(validated.counted_in(photos[0])) == pytest.approx(len(photos[0].open()[1]), rel=0.15)


def test_the_champion_is_tuned_too_and_no_model_is_judged_on_what_it_learnt(photos, tmp_path):
    rice = Bundle.open(shutil.copytree(find_bundle("rice").folder, tmp_path / "new"))
    ground = [(origin.picture, origin.box) for origin in (origin_of(photo.open()[0]) for photo in photos)]
    # It has learnt the labels by heart, and its folds found nothing.
    new = rice.changed(training={"ground": ground})
    CrossValidation.from_counts((photo, Detections.certain([])) for photo in photos[1:3]).write(new.folder)
    old = find_bundle("rice").changed(thresholds=Thresholds(**dict(rice.card.thresholds) | {"score": 0.95}))
    contest = hold_contest(old, [new], photos[:1], photos[1:])
    assert (contest.photos, contest.winner) == (3, contest.holders[1])
    assert contest.challengers[0].rmse > 3 * contest.winner.rmse
    assert f"was {contest.holders[0].rmse:.2f} before, and is {contest.winner.rmse:.2f} after" in contest.describe()

    registry = SimpleNamespace(
        workspace=Workspace(tmp_path), name_champion=lambda bundle: Bundle.open(bundle.folder).id
    )
    assert make_champion(contest.winner.bundle, registry) == Bundle.open(tmp_path / "models/champion").id != old.id
    assert Bundle.open(tmp_path / "models/champion").card.thresholds.score == pytest.approx(
        rice.card.thresholds.score, abs=0.1
    )


def test_an_adapted_model_keeps_the_overlap_thresholds_of_its_start(photos):
    rice = find_bundle("rice")
    loose = rice.changed(thresholds=rice.card.thresholds.model_copy(update={"nms_iou": 1}))
    adapted = loose.changed(training={"recipe": {"preset": "adapt"}})
    assert [_tuned(bundle, photos * 4, []).card.thresholds.nms_iou < 1 for bundle in (loose, adapted)] == [True, False]


def test_a_stored_cross_validation_opens_and_a_later_format_is_refused(tmp_path):
    stored = (ROOT / "tests/stored/cross-validation-1.json").read_text()
    (tmp_path / CROSS_VALIDATION).write_text(stored)
    (tmp_path / "a.jpg").write_bytes(b"a photo")
    counted = CrossValidation.read(tmp_path).counted_in(SimpleNamespace(image=tmp_path / "a.jpg"))
    assert counted.centres.tolist() == [[20, 30.5], [105, 64]]
    (tmp_path / CROSS_VALIDATION).write_text(stored.replace('"format":1', '"format":2'))
    with pytest.raises(ModelError, match="a later ricecount"):
        CrossValidation.read(tmp_path)
