import numpy as np
from conftest import run
from mosaics import write_mosaic

from ricecount.datasets.importing import Choices, import_source
from ricecount.images.photo import encode_jpeg
from ricecount.labels.folder import find_labelled
from ricecount.results.suggestions import choose


def test_doubt_leads_but_a_tile_like_one_already_chosen_gives_way():
    looks = np.array([[0.0, 0], [0, 0.01], [5, 5], [9, 0]])
    assert choose(np.array([10, 9, 4, 0]), looks, 2) == [0, 2]
    assert sorted(choose(np.zeros(4), np.zeros((4, 2)), 9)) == [0, 1, 2, 3]


def test_tiles_hold_the_crop_and_the_models_boxes_and_import_as_prelabels(tmp_path, paddy, counter):
    pixels = paddy[0][:1150].copy()
    pixels[:, 1133:] = (90, 80, 60)
    (tmp_path / "a.jpg").write_bytes(encode_jpeg(pixels))
    write_mosaic(tmp_path / "a.tif", pixels[:570, :560])
    (tmp_path / "broken.jpg").write_text("broken")
    assert "broken.jpg" in run("ricecount", "suggest", ".", "--tiles", 5, cwd=tmp_path, status=1).stderr
    assert "may hold corrections" in run("ricecount", "suggest", ".", cwd=tmp_path, status=1).stderr

    done = import_source(tmp_path / "to-label", tmp_path / "data", Choices())
    assert (done.photos, done.prelabelled) == (5, 5)
    for tile in find_labelled(tmp_path / "data"):
        photo, labels = tile.open()
        assert "_x1133" not in tile.name
        assert abs(len(labels) - counter.count(photo).count) <= 0.2 * len(labels)
