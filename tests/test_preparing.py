import base64
import io
import json
import re
from typing import get_args

import numpy as np
import pytest
from conftest import run
from hypothesis import given
from hypothesis import strategies as st
from label_formats import write
from PIL import Image, ImageDraw

from ricecount.datasets.augment import Augmentation, Effect, augment
from ricecount.datasets.crop import Cropping, choose_geometry, tiles
from ricecount.datasets.notes import Note
from ricecount.datasets.report import write_report
from ricecount.datasets.simulate import simulate, write_sample
from ricecount.datasets.validate import validate
from ricecount.detections import Detections
from ricecount.images.photo import encode_jpeg
from ricecount.labels.folder import find_labelled
from ricecount.results.overlay import FOUND


def one_blob(rng, width, height):
    x, y = rng.integers(0, [width - 60, height - 60]).tolist()
    right, bottom = (rng.integers(30, 60, 2) + (x, y)).tolist()  # noqa: RUF005
    picture = Image.new("RGB", (width, height))
    ImageDraw.Draw(picture).ellipse((x, y, right - 1, bottom - 1), "white")
    return np.asarray(picture), Detections.certain([[x, y, right, bottom]])


def extent(mask):
    rows, columns = np.nonzero(mask)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


@given(st.integers(0, 10**6), st.sampled_from([(256, 256), (128, 192), (400, 400)]))
def test_augmenting_keeps_boxes_on_their_objects(seed, size):
    rng = np.random.default_rng(seed)
    strengths = Augmentation(brightness=0.1, contrast=0.1, noise=3, rotation=8)
    pixels, labels = augment(*one_blob(rng, 300, 220), size, strengths, set(get_args(Effect)), rng)
    bright = pixels.min(axis=2) > 170
    assert pixels.shape == (size[1], size[0], 3)
    if not len(labels):
        assert bright.sum() < 0.25 * (60 * strengths.crop) ** 2
    elif labels.boxes.min() > 0 and (labels.boxes[0, 2:] < size).all():
        np.testing.assert_allclose(labels.boxes[0], extent(bright), atol=3)
    else:
        x1, y1, x2, y2 = labels.boxes[0].round().astype(int)
        assert bright[y1:y2, x1:x2].sum() > 0.97 * bright.sum()


def test_no_effect_is_applied_twice_or_never():
    assert Augmentation(stored=("blur", "hue")).live == set(get_args(Effect)) - {"blur", "hue"}
    assert Augmentation(stored=("blur", "hue"), copies=0).live == set(get_args(Effect))


@given(st.integers(0, 10**6), st.integers(70, 700), st.integers(70, 700))
def test_tiles_cover_every_pixel_and_keep_boxes_on_their_objects(seed, width, height):
    pixels, labels = one_blob(np.random.default_rng(seed), width, height)
    covered, whole = np.zeros((height, width), bool), 0
    for window, part, boxes in tiles(pixels, labels, Cropping(size=192, overlap=64)):
        covered[window.slices] = True
        assert part.shape == (height if height <= 240 else 192, width if width <= 240 else 192, 3)
        if len(boxes) and (boxes.sizes == labels.sizes).all():
            whole += 1
            assert boxes.boxes[0].tolist() == extent(part[..., 0])
    assert covered.all()
    assert whole


@pytest.mark.parametrize(("length", "scale"), [(50, 1), (62, 1), (110, 0.5), (20, 2.8284), (450, 0.125)])
def test_panicles_are_brought_to_the_working_size_in_coarse_steps(length, scale):
    assert choose_geometry([Detections.certain([[0, 0, length, 10]])], 56).scale == scale


def test_the_simulator_is_seeded_and_its_boxes_are_exact():
    pixels, labels, owner = simulate(500, 400, 56, seed=3)
    assert np.array_equal(pixels, simulate(500, 400, 56, seed=3)[0])
    assert not np.array_equal(pixels, simulate(500, 400, 56, seed=4)[0])
    assert len(labels) > 20
    assert labels.boxes.tolist() == [extent(owner == number) for number in range(1, owner.max() + 1)]


def test_validation_lists_every_fault_with_file_and_line(tmp_path, paddy):
    for number, name in enumerate(("good", "<b>bad", "cut", "unlabelled")):
        write(tmp_path / f"images/{name}.jpg", encode_jpeg(paddy[0][number * 300 : number * 300 + 300, :300]))
    write(tmp_path / "images/leak.jpg", (tmp_path / "images/good.jpg").read_bytes())
    write(tmp_path / "images/cut.jpg", (tmp_path / "images/cut.jpg").read_bytes()[:5000])
    for name in ("good", "cut", "leak"):
        write(tmp_path / f"labels/{name}.txt", "0 0.951 0.5 0.1 0.1\n")  # past the edge by rounding only
    write(
        tmp_path / "labels/<b>bad.txt", "0 1 .5 .2 .2\n\n0 .5 .5 0 .1\n0 150 150 30 30\n3 .5 .5 .1 .1\nx\n0 nan 0 1 1"
    )

    photos = find_labelled(tmp_path)
    result = validate(photos, {"images/good.jpg": Note(part="train"), "images/leak.jpg": Note(part="test")})
    causes = [
        "cut.jpg: the file is truncated",
        "bad.txt, line 1: the box lies outside",
        "line 3: the box has no area",
        "line 4: far outside the image; in YOLO text, these must be fractions",
        "line 5: unknown class",
        "line 6: expected a box",
        "line 7: expected a box",
        "leak.jpg (test) leaks",
    ]
    assert all(cause in fault.message for cause, fault in zip(causes, result.faults, strict=True))
    assert next(photo for photo in photos if "good" in photo.name).open()[1].boxes[0, 2] == 300

    write_report(tmp_path / "report.html", photos, result, {"images/<b>bad 2.jpg": "it has no label file"})
    page = (tmp_path / "report.html").read_text()
    figures = re.findall(r'base64,([^"]*)"><figcaption>[^<]*(line \d)', page)
    assert [line for _, line in figures] == ["line 1", "line 3", "line 4", "line 5"]
    for data, _ in figures:
        crop = np.asarray(Image.open(io.BytesIO(base64.b64decode(data))), int)
        assert (np.abs(crop - FOUND).max(axis=2) < 60).sum() > 30
    assert "bad 2.jpg: it has no label file" in page
    assert "<b>bad" not in page
    assert "http" not in page.replace("base64", " ").split("<figure>")[0]


@pytest.mark.slow
def test_one_photo_replaces_the_sample_and_is_split_by_regions_and_the_pipeline_says_so(tmp_path):
    run("ricecount", "init", root := tmp_path / "trial")
    write_sample(root / "data", frames=3, width=200, height=200, length=56)
    write_sample(tmp_path / "mine", frames=1, width=1500, height=500, length=56)
    write(tmp_path / "mine/gate.jpg", encode_jpeg(np.zeros((9, 9, 3), np.uint8)))
    run("ricecount", "import", "../mine", "--credit", "My photo", cwd=root)
    write(root / "data/mine/labels/lost.txt", "0 .5 .5 .1 .1")
    assert "non-overlapping pieces" in run("dvc", "repro", "crop", cwd=root).stdout
    page = (root / "reports/validation.html").read_text()
    assert all(text in page for text in ("lost.txt: it has no photo", "mine/gate.jpg: not imported: it has no labels"))
    assert all(any((root / "prepared" / part / "labels").iterdir()) for part in ("train", "val", "test"))
    assert json.loads((root / "prepared/summary.json").read_text())["credit"] == "My photo"
