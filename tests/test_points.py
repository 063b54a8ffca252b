"""Labels that are only clicks: importing them, and measuring against them."""

import json
from pathlib import Path

import numpy as np
import pytest
from test_calibration import PLACES, TABLE, centres_in, click, first_count, trial, write_points  # noqa: F401

from ricecount.counting.options import Options
from ricecount.datasets.importing import Choices, import_source
from ricecount.detections import Detections
from ricecount.errors import LabelError
from ricecount.evaluation.compare import against_labels
from ricecount.evaluation.matching import match, match_points
from ricecount.evaluation.sizing import boxes_for
from ricecount.images.origin import origin_of
from ricecount.images.photo import Photo, encode_jpeg
from ricecount.images.windows import Window
from ricecount.labels.folder import find_labelled
from ricecount.trial.trial import Trial


def test_clicks_get_boxes_like_the_true_ones(paddy, tile, counter):
    true = Window(0, 0, 530, 420).labels_of(paddy[1])
    clicks = true.centres + np.random.default_rng(0).normal(0, 0.08, (len(true), 2)) * true.sizes
    boxes = boxes_for(clicks.clip(0, (530, 420)), Photo.open(tile), counter)
    assert len(boxes) == len(true)
    assert match(boxes, true, [0.4]).mean() > 0.7


def test_clicks_where_the_model_sees_nothing_get_its_usual_size(counter):
    boxes = boxes_for(np.array([[150.0, 150], [0, 0]]), Photo.open(np.full((300, 300, 3), 90, np.uint8)), counter)
    assert (boxes.centres[0].tolist(), len(boxes)) == ([150, 150], 2)
    assert boxes.sizes[0] == pytest.approx(counter.geometry.typical_length, rel=0.01)


def test_evaluate_takes_points_and_leaves_the_measures_of_boxes_undefined(tmp_path, tile, counter):
    (tmp_path / "a.jpg").write_bytes(encode_jpeg(tile))
    points = (counter.count(tmp_path / "a.jpg").detections.centres[3:] / (5.3, 4.2)).tolist()
    results = [{"type": "keypointlabels", "value": {"x": x, "y": y, "keypointlabels": ["p"]}} for x, y in points]
    (tmp_path / "a.json").write_text(json.dumps([{"data": {"image": "a.jpg"}, "annotations": [{"result": results}]}]))
    measures = against_labels(counter, tmp_path, [], None, Options()).measures
    assert [measures[key] for key in ("bias", "f1", "map50")] == [3, None, None]
    assert measures["point_f1"] == pytest.approx(2 * len(points) / (2 * len(points) + 3))


def test_boxes_and_points_in_one_photo_are_a_fault(tmp_path, tile, counter):
    (tmp_path / "a.jpg").write_bytes(encode_jpeg(tile))
    shapes = [("point", [[9, 9]]), ("rectangle", [[5, 5], [50, 50]])]
    shapes = [{"label": "p", "shape_type": kind, "points": points} for kind, points in shapes]
    (tmp_path / "a.json").write_text(json.dumps({"shapes": shapes}))
    with pytest.raises(LabelError, match="both boxes and points"):
        against_labels(counter, tmp_path, [], None, Options())


@pytest.mark.usefixtures("trial")
@pytest.mark.parametrize("kind", ["labelme", "cvat", "cell-counter"])
def test_clicked_squares_import_as_they_are(paddy, counter, kind):
    squares = Trial("out").draw(7)[:3]
    for square in squares:
        click(kind, square, paddy[1])
    done = import_source(TABLE.parent, Path("data"), Choices(sizer=lambda: counter))
    assert (done.photos, done.unlabelled, done.prelabelled) == (3, 4, 0)
    for square, tile in zip(squares, find_labelled(Path("data")), strict=True):
        (photo, labels), (x1, y1, x2, y2) = tile.open(), square.box
        assert np.abs(photo.pixels().astype(int) - Photo.open(square.file).pixels()[y1:y2, x1:x2]).mean() < 4
        assert origin_of(photo).picture == origin_of(Photo.open(square.file)).picture
        true = Detections.certain(np.tile(centres_in(paddy[1], square.box, PLACES[square.file]) - (x1, y1), 2))
        assert len(labels) == len(true)
        assert match_points(true, labels) >= 0.8 * len(true)
    measures = against_labels(counter, TABLE.parent, [], None, Options()).measures
    assert measures["panicles"] == done.boxes
    assert abs(measures["bias"]) < 0.5 * done.boxes / 3
