import io
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from ricecount.datasets.groups import BANDS, Traits, certain_links, groups_from, likely_links, pattern_of
from ricecount.datasets.split import DIVIDED, UNUSED, Member, Shares, assign_parts, divide
from ricecount.digest import digest_of
from ricecount.errors import LabelError
from ricecount.images.camera import read_camera
from ricecount.images.photo import Photo, encode_jpeg

FLAT = np.zeros((BANDS, BANDS), np.float32)


def members(numbers, **fields):
    usual = [{"photo": f"{n}.jpg", "digest": digest_of(b"%d" % n), "group": n, "likely_group": n} for n in numbers]
    return [Member(**({"ground": (member | fields)["group"]} | member | fields)) for member in usual]


def grouped(photos):
    """Each photo's group, numbered in order of appearance."""
    return groups_from(certain_links(photos) + likely_links(photos), len(photos))


def test_the_split_is_eight_to_one_to_one():
    assert Counter(assign_parts(members(range(100)), {}, Shares()).values()) == {"train": 80, "val": 10, "test": 10}


@given(st.lists(st.integers(1, 15), min_size=2, max_size=5))
def test_adding_photos_moves_no_old_photo(arrivals):
    earlier = {}
    for total in np.cumsum(arrivals).tolist():
        parts = assign_parts(members(range(total)), earlier, Shares())
        assert parts.items() >= earlier.items()
        assert set(parts.values()) >= {"train", "val", "test"} or DIVIDED in parts.values()
        earlier = parts


@given(st.integers(30, 5000), st.integers(30, 5000))
def test_too_few_photos_are_split_into_regions_that_share_no_pixel(width, height):
    assert set(assign_parts(members(range(2)), {}, Shares()).values()) == {DIVIDED}
    uses = np.zeros((height, width), np.uint8)
    for piece in divide(width, height, Shares()).values():
        uses[piece.slices] += 1
    assert (uses == 1).all()


def test_a_new_photo_joins_its_group_and_one_that_bridges_two_parts_is_left_out():
    old = members(range(3))
    earlier = assign_parts(old, {}, Shares())
    (new,) = members([9], likely_group=1)
    assert assign_parts([*old, new], earlier, Shares())[new.digest] == earlier[old[1].digest]
    assert assign_parts(members([0, 1, 9], likely_group=1) + old[2:], earlier, Shares()) == earlier | {
        new.digest: UNUSED
    }
    with pytest.raises(LabelError, match="cannot move"):
        assign_parts(members(range(3), published="test"), earlier, Shares())
    with pytest.raises(LabelError, match="now belong together"):
        assign_parts(members(range(3), group=1, likely_group=1), earlier, Shares())


def test_one_overlapping_flight_is_split_into_runs_and_can_grow():
    flight = members(range(30), likely_group=0)
    parts = assign_parts(flight[:20], {}, Shares())
    assert [parts[member.digest] for member in flight[:20]] == ["train"] * 16 + ["val"] * 2 + ["test"] * 2
    parts = assign_parts(flight, parts, Shares())
    assert [parts[member.digest] for member in flight[20:]] == ["train"] * 8 + ["val", "test"]


def test_copies_are_never_cut_into_regions_apart():
    with pytest.raises(LabelError, match="form only 1 groups"):
        assign_parts(members(range(2), group=0, likely_group=0), {}, Shares())


def test_published_parts_are_kept_and_prelabels_only_train():
    published, prelabelled = members(range(20), published="test"), members(range(20, 40), prelabelled=True)
    parts = assign_parts(published + prelabelled + members([40]), {}, Shares())
    assert {parts[m.digest] for m in published} == {"test"}
    assert {parts[m.digest] for m in prelabelled} == {"train"}
    with pytest.raises(LabelError, match="no photo is left"):
        assign_parts(prelabelled, {}, Shares())


@pytest.mark.parametrize(
    ("names", "groups"),
    [
        ("DJI_0001 DJI_0002 IMG_0003 img_4", [0, 1, 2, 3]),
        ("DJI_0001_1 DJI_0001_2_7 DJI_0002_1", [0, 0, 1]),
        ("north_0_0 north_1280_640 south_0_0", [0, 0, 1]),
        ("a_r0_c1 a_x640_y0 a_tile_3 b_crop2 b_aug1_flip c", [0, 0, 0, 1, 1, 2]),
        ("ortho_0_0_640_640 ortho_512_0_1152_640", [0, 0]),
        ("DJI_0001 DJI_0001_p3_x10_y20 DJI_0001_p9_x0_y0 2023-08-15_001 2023-08-15_002", [0, 0, 0, 1, 2]),
        ("a_jpg.rf.1f a_jpg.rf.2e b_jpg.rf.3d", [0, 0, 1]),
        ("IMG_20240901_103000 IMG_20240901_103005 20240901_001 20240901_002", [0, 1, 2, 3]),
    ],
)
def test_tiles_and_copies_are_known_by_their_names(names, groups):
    assert grouped([Traits(f"{name}.jpg", name, FLAT) for name in names.split()]) == groups


def test_the_users_groups_overrule_names():
    photos = [
        Traits(f"{name}.jpg", name, FLAT, group=plot) for name, plot in (("a_0_0", "1"), ("a_0_1", "2"), ("b", "1"))
    ]
    assert grouped(photos) == [0, 1, 0]


def test_resaved_resized_flipped_and_darkened_copies_are_known_by_their_pictures(paddy):
    first, *others = (paddy[0][y : y + 384, x : x + 384] for y in range(0, 1200, 400) for x in range(0, 1300, 420))
    copies = [first, first[::-1], np.rot90(first), first // 2, Photo.open(first).pixels(0.7)]
    files = [encode_jpeg(pixels, 70) for pixels in (*copies, *others, first * 0, first * 0 + 9)]
    photos = [
        Traits(f"{chr(97 + i)}.jpg", str(i), pattern_of(Photo.open(data).verify())) for i, data in enumerate(files)
    ]
    assert grouped(photos) == [0] * len(copies) + list(range(1, len(others) + 3))


def test_photos_over_the_same_ground_are_known_by_gps():
    def taken(metres_north, altitude):
        exif, file = Image.Exif(), io.BytesIO()
        exif[0x8825] = {1: "N", 2: (30.0, 0.0, metres_north / 30.8), 3: "E", 4: (121.0, 0.0, 0.0)}
        xmp = f'<x drone-dji:RelativeAltitude="+{altitude}"/>'.encode()
        Image.new("RGB", (8, 8)).save(file, "JPEG", exif=exif, xmp=xmp)
        return read_camera(file.getvalue()).position

    positions = [taken(0, 3), taken(2, 3), taken(12, 3), taken(100, 20), taken(112, 20), None, None]
    assert grouped([Traits(f"{chr(97 + i)}.jpg", str(i), FLAT, p) for i, p in enumerate(positions)]) == [
        0,
        0,
        1,
        2,
        2,
        3,
        4,
    ]
