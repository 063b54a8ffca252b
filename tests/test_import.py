import json
import shutil
from pathlib import PurePosixPath

import label_formats as formats
import numpy as np
import pytest
from conftest import run
from label_formats import write

from ricecount.datasets.importing import Choices, import_source
from ricecount.datasets.notes import read_notes
from ricecount.errors import LabelError, SettingError
from ricecount.images.find import PRELABELS_RECORD
from ricecount.images.photo import encode_jpeg
from ricecount.labels.folder import find_labelled
from ricecount.labels.pairing import PhotoIndex

BOXES = [[0, 0, 30.2, 20], [50.5, 60, 80, 110.7], [100, 5, 160, 45], [20, 70, 44, 120]]


@pytest.fixture
def photos(tile):
    boxes = {"a": BOXES, "稻 b.1": BOXES[:3], "empty": []}
    return {
        stem: (encode_jpeg(tile[i * 120 : i * 120 + 120, :160]), (160, 120), boxes[stem])
        for i, stem in enumerate(boxes)
    }


@pytest.fixture
def source(tmp_path):
    return tmp_path / "source"


@pytest.fixture
def data(tmp_path):
    (tmp_path / "workspace").mkdir()
    return tmp_path / "workspace/data"


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def boxes_by_photo(data):
    return {photo.image.read_bytes(): photo.open()[1].boxes for photo in find_labelled(data)}


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("writer", formats.WRITERS)
def test_every_format_imports_to_the_same_boxes(writer, zipped, photos, source, data):
    writer(source, photos)
    write(source / "unlabelled.jpg", photos["a"][0] + b" ")
    write(source / "__MACOSX/._a.txt", b"\x00\x05")
    before = contents(source)
    archive = source.with_suffix(".zip")
    shutil.make_archive(source, "zip", source.parent, source.name)

    done = import_source(archive if zipped else source, data, Choices())
    assert (done.photos, done.boxes, done.empty, done.unlabelled) == (3, 7, 1, 1)
    imported = boxes_by_photo(data)
    for jpeg, _, boxes in photos.values():
        np.testing.assert_allclose(imported[jpeg], np.reshape(boxes, (-1, 4)), atol=0.56)
    assert contents(source) == before
    assert list(data.parent.iterdir()) == [data]


def test_equal_names_in_two_folders_keep_their_own_labels(photos, source, data):
    formats.coco(source, {"a": photos["a"]})
    formats.coco(source, {"a": photos["稻 b.1"]}, "val2017", "annotations/instances_val2017.json")
    import_source(source, data, Choices(keep_split=True))
    assert [len(boxes_by_photo(data)[photos[stem][0]]) for stem in ("a", "稻 b.1")] == [4, 3]
    # Without a published test part, the training photos are left free to supply one.
    assert [note.part for note in read_notes(data).values()] == ["", "val"]


def test_a_published_split_and_the_users_groups_are_noted(photos, source, data):
    formats.roboflow(source, photos)
    names = sorted(path.name for path in source.rglob("*.jpg"))
    write(source / "plots.csv", f"image;plot\n{names[0]};007\n")
    import_source(source, data, Choices(keep_split=True, groups=source / "plots.csv"))
    assert sorted((note.part, note.group) for note in read_notes(data).values()) == [
        ("test", ""),
        ("train", "007"),
        ("val", ""),
    ]


@pytest.mark.parametrize(
    ("label", "images", "meant"),
    [
        ("day1/a.txt", ["day2/a.jpg"], None),
        ("north/a.txt", ["north/b.jpg", "south/a.jpg"], None),
        ("labels/a.txt", ["images/raw/a.jpg", "preview/a.jpg"], "images/raw/a.jpg"),
        ("a1.txt", ["a1.jpg", "1/a1.jpg"], "a1.jpg"),
        ("Annotations/a.xml", ["JPEGImages/a.jpg", "SegmentationClass/a.png"], "JPEGImages/a.jpg"),
        ("boxes/a.txt", ["pictures/a.jpg"], "pictures/a.jpg"),
        ("labels/val/a.txt", ["images/train/a.jpg", "images/val/a.jpg"], "images/val/a.jpg"),
        ("labels/%E7%A8%BB%201.txt", ["images/稻 1.jpg"], "images/稻 1.jpg"),
        ("labels/a%20b.txt", ["images/a b.jpg", "images/a%20b.jpg"], "images/a%20b.jpg"),
        ("labels/3fa91c02-plot_1.txt", ["images/plot (1).jpg"], "images/plot (1).jpg"),
        ("labels/17__a.txt", ["images/a.jpg"], "images/a.jpg"),
        ("labels/a.txt", ["images/3fa91c02-a.jpg"], "images/3fa91c02-a.jpg"),
        ("labels/3fa91c02-a.txt", ["images/b07d44e1-a.jpg"], None),
        ("labels/20240820-a.txt", ["images/a.jpg"], None),
    ],
)
def test_labels_go_to_their_own_photo_or_to_none(label, images, meant):
    assert (PhotoIndex(images).find(PurePosixPath(label).stem, label) or [None])[0] == meant


def test_a_photo_with_disputed_or_broken_labels_is_not_imported(photos, source, data):
    formats.voc(source, photos)
    write(source / "second/a.xml", "<annotation/>")
    write(source / "Annotations/empty.xml", "<annotation>")
    done = import_source(source, data, Choices(skip_faulty=True))
    assert (done.photos, len(done.skipped)) == (1, 2)


def test_cvats_rotation_is_applied_in_its_coco_and_voc_exports(photos, source, data):
    photo = {"a": (*photos["a"][:2], [[40, 50, 84, 58]])}
    turn = "<attributes><attribute><name>rotation</name><value>90.0</value></attribute></attributes>"
    for writer, file, old, new in (
        (formats.coco, "annotations/instances_train2017.json", '"bbox"', '"attributes": {"rotation": 90}, "bbox"'),
        (formats.voc, "Annotations/a.xml", "</object>", f"{turn}</object>"),
    ):
        writer(root := source / writer.__name__, photo)
        write(root / file, (root / file).read_text().replace(old, new))
        import_source(root, data, Choices(name="a", replace=True))
        np.testing.assert_allclose(boxes_by_photo(data)[photo["a"][0]], [[58, 32, 66, 76]], atol=0.01)


def test_several_classes_need_a_choice(photos, source, data):
    formats.labelimg(source, photos)
    write(source / "empty.txt", "1 0.5 0.5 0.2 0.2\n")
    with pytest.raises(LabelError, match=r"several classes \('cat', 'panicle'\).*--class"):
        import_source(source, data, Choices())
    with pytest.raises(LabelError, match="no label has the class 'dog'"):
        import_source(source, data, Choices(classes=["dog"]))
    assert import_source(source, data, Choices(classes=["panicle"])).boxes == 7


def test_several_formats_need_a_choice(photos, source, data):
    formats.labelme(source, photos)
    write(source / "a.txt", "0 0.5 0.5 0.2 0.2\n")
    with pytest.raises(LabelError, match="--format labelme or yolo"):
        import_source(source, data, Choices())
    assert import_source(source, data, Choices(format="yolo")).boxes == 1


@pytest.mark.parametrize("writer", [formats.voc, formats.coco, formats.labelme, formats.cvat, formats.label_studio])
@pytest.mark.parametrize(("size", "cause"), [((320, 240), "resized"), ((120, 160), "rotated")])
def test_labels_for_another_size_or_rotation_are_caught(writer, size, cause, photos, source, data):
    writer(source, {"a": (photos["a"][0], size, BOXES[:1])})
    with pytest.raises(LabelError, match=f"drawn on {size[0]}×{size[1]} pixels, but .* is 160×120: it was {cause}"):
        import_source(source, data, Choices())


def test_pieces_of_one_panicle_are_one_box(photos, source, data):
    pieces = [{"label": "p", "points": formats.corners(*box), "group_id": 1} for box in BOXES[:2]]
    write(source / "a.jpg", photos["a"][0])
    write(source / "a.json", json.dumps({"shapes": pieces}))
    import_source(source, data, Choices())
    np.testing.assert_allclose(boxes_by_photo(data)[photos["a"][0]], [[0, 0, 80, 110.7]], atol=0.01)


def test_a_failed_import_lists_every_fault_and_leaves_data_as_it_was(photos, source, data):
    formats.yolo(source, photos)
    import_source(source, data, Choices())
    before = contents(data.parent)
    with pytest.raises(SettingError, match="--replace"):
        import_source(source, data, Choices())

    write(source / "labels/a.txt", "0 .5 .5 .1 .1\n0 80 60 20 20\n0 .5 .5 0 .1\n0 .5 .5 .1 .1 .9\n")
    write(source / "images/empty.jpg", photos["empty"][0][:2000])
    write(source / "log.json", "{}\n{}")
    with pytest.raises(LabelError) as caught:
        import_source(source, data, Choices(replace=True))
    for cause in (
        "4 faults",
        "a.txt, line 2",
        "not pixels",
        "line 3: the box has no area",
        "line 4",
        "truncated",
    ):
        assert cause in str(caught.value)
    assert contents(data.parent) == before

    done = import_source(source, data, Choices(replace=True, skip_faulty=True))
    assert (done.photos, len(done.skipped), len(find_labelled(data))) == (1, 4, 1)


@pytest.mark.parametrize("label_format", ["yolo", "voc", "coco"])
def test_prelabels_come_back_marked_until_someone_confirms_them(label_format, flight, counter, data, tmp_path):
    command = ("ricecount", "count", flight, "--out", tmp_path / "out", "--labels", label_format)
    run(*command)
    assert "may hold corrections" in run(*command, status=1).stderr
    (tmp_path / "out/prelabels" / PRELABELS_RECORD).unlink()  # as in an export from a labelling tool

    assert import_source(tmp_path / "out", data, Choices()).prelabelled == 3
    np.testing.assert_allclose(
        boxes_by_photo(data)[(flight / "a.jpg").read_bytes()], counter.count(flight / "a.jpg").boxes, atol=0.56
    )
    assert import_source(tmp_path / "out", data, Choices(replace=True, confirmed=True)).prelabelled == 0


@pytest.mark.parametrize(
    ("label_format", "file", "edit"),
    [
        ("yolo", "a.txt", lambda text: text.split("\n", 1)[1]),
        ("voc", "a.xml", lambda text: text.replace("<annotation>", '<annotation verified="yes">')),
    ],
)
def test_a_changed_or_verified_prelabel_is_a_label(label_format, file, edit, flight, data, tmp_path):
    run("ricecount", "count", flight, "--out", tmp_path / "out", "--labels", label_format)
    path = tmp_path / "out/prelabels" / file
    path.write_text(edit(path.read_text()))
    path.parent.rename(tmp_path / "out/day one")
    import_source(tmp_path / "out", data, Choices())
    assert [name for name, note in read_notes(data).items() if not note.prelabelled] == ["out/images/day one/a.jpg"]
