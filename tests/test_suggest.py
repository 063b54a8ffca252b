from dataclasses import replace

import pytest
from conftest import run
from mosaics import write_mosaic
from test_areas import from_a_drone

from ricecount.datasets.importing import Choices, import_source
from ricecount.datasets.validate import validate
from ricecount.errors import LabelError
from ricecount.images.origin import origin_of
from ricecount.images.photo import encode_jpeg
from ricecount.labels.folder import find_labelled
from ricecount.trial.suggestions import write_suggestions
from ricecount.trial.trial import Trial


def test_tiles_hold_the_crop_and_the_models_boxes_and_import_as_prelabels(tmp_path, paddy, counter):
    pixels = paddy[0][:1150].copy()
    (tmp_path / "a.jpg").write_bytes(encode_jpeg(pixels))
    write_mosaic(tmp_path / "a.tif", pixels[:570, :560])
    (tmp_path / "broken.jpg").write_text("broken")
    assert "broken.jpg" in run("ricecount", "suggest", ".", "--tiles", 5, cwd=tmp_path, status=1).stderr
    assert "may hold corrections" in run("ricecount", "suggest", ".", cwd=tmp_path, status=1).stderr

    done = import_source(tmp_path / "to-label", tmp_path / "data", Choices())
    assert (done.photos, done.prelabelled) == (5, 5)
    for tile in find_labelled(tmp_path / "data"):
        photo, labels = tile.open()
        assert abs(len(labels) - counter.count(photo).count) <= 0.2 * len(labels)


def test_tiles_keep_their_place_under_any_name_and_trained_ground_is_not_drawn(tmp_path, paddy, counter):
    counter = replace(counter, geometry=counter.geometry.model_copy(update={"typical_length": 56}))  # two tiles a photo
    photos = [tmp_path / "a.jpg", tmp_path / "b.jpg"]
    for number, photo in enumerate(photos):
        photo.write_bytes(from_a_drone(paddy[0][700 * number :][:600, :1300]))
    write_suggestions(tmp_path / "tiles", counter, photos, 4, "yolo", "1")
    write_suggestions(tmp_path / "tiles/whole", counter, photos[:1], 1, "yolo", "0.5")
    for number, path in enumerate(sorted((tmp_path / "tiles").glob("*_x*"))):
        path.rename(path.with_stem("pqrs"[number // 2]))
    (tmp_path / "tiles/whole/prelabels.record").unlink()
    tiles = find_labelled(tmp_path / "tiles")
    members = validate(tiles, {}).members
    assert ([member.ground for member in members], {member.likely_group for member in members}) == (
        [0, 0, 1, 2, 0],
        {0},
    )

    trial = Trial(tmp_path / "out")
    trial.count(photos[0], counter, scale=1, overlays=None)
    trial.draw(5)
    adapted = replace(counter, trained_on=[(o.picture, o.box) for o in (origin_of(t.open()[0]) for t in tiles[:3])])
    trial.count(photos, adapted, scale=1, overlays=None)
    with pytest.raises(LabelError, match="5 squares trained"):
        trial.calibrate()
    assert all(square.file == str(photos[1]) and square.box[0] >= 650 for square in trial.draw(99))
