"""An import uses or names every label, reads each row as what it is, and keeps one version of a photo."""

import json
import subprocess
import time

import label_formats as formats
import pytest
import test_import
from label_formats import write
from test_import import contents

from ricecount.datasets.importing import Choices, import_source
from ricecount.datasets.notes import read_notes
from ricecount.errors import LabelError
from ricecount.images.photo import Photo, encode_jpeg
from ricecount.labels.folder import find_labelled
from ricecount.labels.pairing import PhotoIndex
from ricecount.labels.prelabels import write_prelabels

photos, source, data = test_import.photos, test_import.source, test_import.data  # fixtures

BOX = "0 .7 .8 .1 .06"
TASK = {"data": {"image": "a.jpg"}}
SHAPE = {"type": "rectangle", "value": {"x": 1, "y": 1, "width": 9, "height": 9}}


def coco(name="a.jpg", **shape):
    return json.dumps(
        {"images": [{"id": 1, "file_name": name}], "annotations": [{"image_id": 1, "category_id": 1} | shape]}
    )


@pytest.mark.parametrize(
    "reference",
    [
        "/data/local-files/?d=day1%5Cplot%202.jpg",
        "http://localhost:8080/data/local-files/?d=day1/plot%202.jpg",
        "s3://trials/day1/plot 2.jpg",
        "https://storage.example/trials/day1/plot%202.jpg?Signature=a/b",
    ],
)
def test_a_photo_is_found_by_its_url(reference):
    assert PhotoIndex(["day1/plot 2.jpg", "day2/plot 2.jpg"]).find(reference)[0] == "day1/plot 2.jpg"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.txt": BOX, "lost.txt": BOX, "void.txt": ""}, r"(?s)lost.txt: there is no photo.*void.txt"),
        ({"a.txt": f"{BOX} .91"}, "one value too many"),
        ({"a.txt": f"{BOX} .91 1"}, "a box with 2 more values"),
        ({"a.txt": f"{BOX} .68 .79 .72 .81\n0 .1 .1 .1 .1 .1 .1 .12 .1\n{BOX} .7 .8 .7 .8"}, "line 2: a box with 4"),
        ({"a.txt": ".7 .8 .1 .06 .9"}, "expected a box"),
        ({"a.txt": BOX.encode("utf-16")}, "not UTF-8"),
        ({"a.txt": BOX, "classes.txt": "稻穗\n杂草".encode("gbk")}, "classes.txt: the text is not UTF-8"),
        ({"a.xml": "<annotation><folder>稻穗</folder></annotation>".encode("gbk")}, "a.xml: the text is not UTF-8"),
        ({"a.txt": "1 .5 .5 .1 .1", "classes.txt": "panicle"}, "classes.txt lists only 1 class"),
        ({"c.json": coco(bbox=[1, 1, 9, 9], iscrowd=1)}, "a crowd has an unknown number"),
        ({"c.json": coco(bbox=[0.1, 0.1, 0.2, 0.2])}, "are fractions, where pixels belong"),
        ({"t.json": json.dumps([TASK | {"annotations": [{"result": [SHAPE]}, {"result": []}]}])}, "annotations differ"),
        (
            {"t.json": json.dumps([TASK | {"annotations": [], "predictions": [{"result": [SHAPE]}]}])},
            "as labels: t.json",
        ),
        ({"t.json": json.dumps([TASK | {"annotations": [{"result": [SHAPE | {"type": "brush"}]}]}])}, "found 'brush'"),
        ({"v.json": '{"a.jpg1": {"regions": [{"shape_attributes": {}}]}}'}, "v.json is from VIA.*export .* COCO"),
        ({"v.xml": "<annotations><track/></annotations>"}, "v.xml is CVAT for video.*CVAT for images"),
        ({"b.csv": "image,xmin,ymin,xmax,ymax\n"}, "b.csv is a table of boxes"),
    ],
)
def test_labels_that_cannot_be_used_are_named_with_the_cause(files, cause, photos, source, data):
    for name, content in (files | {"a.jpg": photos["a"][0]}).items():
        write(source / name, content)
    with pytest.raises(LabelError, match=cause):
        import_source(source, data, Choices())
    assert not any(data.parent.iterdir())


def test_a_class_that_is_asked_for_hides_no_fault(photos, source, data):
    write(source / "a.jpg", photos["a"][0])
    write(source / "c.json", coco("other.jpg", bbox=[1, 1, 9, 9]))
    with pytest.raises(LabelError, match="there is no photo 'other"):
        import_source(source, data, Choices(classes=["panicle"]))


def test_cvats_masks_in_coco_are_single_panicles(photos, source, data):
    write(source / "a.jpg", photos["a"][0])
    write(source / "c.json", coco(bbox=[1, 1, 9, 9], iscrowd=1, segmentation={"counts": []}, attributes={}))
    assert import_source(source, data, Choices()).boxes == 1


def test_repeated_rows_count_once_and_what_is_not_used_is_named(photos, source, data):
    formats.yolo(source, photos, restyle=lambda text: text * 2)
    for name, content in {"old/a.txt": BOX, "gps.txt": "1 32.04 118.7 30 0", "b.jpg": photos["a"][0]}.items():
        write(source / name, content)
    done = import_source(source, data, Choices())
    assert done.boxes == 7
    causes = ("left out: b.jpg", "old/a.txt (images/a.jpg has labels/a.txt)", "7 exact duplicates", "labels: gps.txt")
    assert all(cause in note for cause, note in zip(causes, done.notes, strict=True))


def test_a_later_download_replaces_the_labels_of_the_same_photos(photos, source, data):
    formats.yolo(source / "monday", photos)
    write(source / "plots.csv", "file,plot\na,101\n")
    import_source(source / "monday", data, Choices(groups=source / "plots.csv", credit="Mine"))
    jpeg, size, boxes = photos["稻 b.1"]
    later = {
        "renamed": (photos["a"][0], size, boxes[:1]),
        "稻 b.1": (encode_jpeg(Photo.open(jpeg).pixels(), 70), size, boxes[:2]),
        "empty": (encode_jpeg(Photo.open(jpeg).pixels()[::-1]), size, []),  # another picture of that name
    }
    formats.yolo(source / "friday", later)
    assert "2 photos were already in monday" in import_source(source / "friday", data, Choices()).notes[0]
    assert {photo.name: len(photo.open()[1]) for photo in find_labelled(data)} == {
        "friday/images/empty.jpg": 0,
        "friday/images/renamed.jpg": 1,
        "friday/images/稻 b.1.jpg": 2,
        "monday/images/empty.jpg": 0,
    }
    assert {name: note.group for name, note in read_notes(data).items() if note.group} == {
        "friday/images/renamed.jpg": "101"
    }
    assert (data / "friday/CREDIT.txt").read_text() == "Mine\n"
    assert next(data.parent.glob("replaced/*/monday/labels/a.txt")).read_text().count("\n") == 4

    import_source(source / "friday", data, Choices(name="again"))
    assert sorted(path.name for path in data.iterdir()) == ["again", "monday"]


def test_a_models_boxes_never_replace_checked_labels(photos, source, data):
    formats.yolo(source, {"a": photos["a"]})
    import_source(source, data, Choices())
    before, photo = contents(data.parent), find_labelled(data)[0]
    write_prelabels(source / "made", {photo.image: photo.open()[1][:2]}, "yolo")
    with pytest.raises(LabelError, match="keep the checked labels of an earlier import"):
        import_source(source / "made", data, Choices())
    assert contents(data.parent) == before


def test_a_killed_import_leaves_nothing_behind(photos, source, data):
    formats.yolo(source, {f"t{number}": photos["a"] for number in range(1000)})
    (data.parent / ".dvc").mkdir()
    with subprocess.Popen(["ricecount", "import", source], cwd=data.parent, stdout=subprocess.PIPE) as process:
        while not any(data.parent.glob(".import-*/new")) and process.poll() is None:
            time.sleep(0.005)
        process.kill()
        process.communicate()  # the output stays open until the clean-up has ended
    assert [path.name for path in data.parent.iterdir()] == [".dvc"]
