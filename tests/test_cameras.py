import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pyproj
import pytest
from flights import CORNER, UTM, Canopy, Lens, fly, metashape_chunk, write_metashape, write_odm, write_pix4d
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from ricecount.cameras.matching import match_photos
from ricecount.cameras.projection import Intrinsics
from ricecount.cameras.reading import read_cameras
from ricecount.errors import FieldError, ImageError
from ricecount.flights.photos import pose_photos
from ricecount.images.georeference import reproject
from ricecount.images.photo import Header

CANOPY = Canopy(np.zeros((1500, 2000, 3), np.uint8), 5, {})
SHOTS = fly(CANOPY, Lens(1200, 800), overlap=0.3, tilt=6, heading=25)
PHANTOM = Intrinsics(600, 400, np.array([[400, 1, 298], [0, 401, 204.0]]), (-0.267, 0.112, -0.033), (0.001, -0.002))


def furthest(site, poses):
    """In pixels, from where OpenCV puts points all over each photo."""
    errors = []
    for shot, pose in zip(SHOTS, poses, strict=True):
        places = shot.place + np.random.default_rng(0).uniform((-2, -2, -4.2), (2, 2, -3.8), (50, 3))
        on_map = np.column_stack([reproject(places[:, :2] + CORNER, UTM, site.crs), places[:, 2]])
        errors.append(np.abs(pose.to_pixels(site.from_map(on_map)) - shot.project(places)).max())
    return max(errors)


def zipped(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("doc.xml", text)
    return path


def write_project(path):
    """The second chunk is the active one."""
    files = path.with_suffix(".files")
    chunks = '<chunk id="0" path="0/chunk.zip"/><chunk id="1" path="1/chunk.zip"/>'
    zipped(files / "project.zip", f'<document><chunks active_id="1">{chunks}</chunks></document>')
    frames = '<frames><frame id="0" path="0/frame.zip"/></frames></chunk>'
    zipped(files / "1/chunk.zip", metashape_chunk(SHOTS).replace("</chunk>", frames))
    photos = (f'<camera camera_id="{n}"><photo path="../../a/{s.name}"/></camera>' for n, s in enumerate(SHOTS))
    zipped(files / "1/0/frame.zip", f"<frame><cameras>{''.join(photos)}</cameras></frame>")
    path.write_text('<document version="1.2.0" path="{projectname}.files/project.zip"/>')
    return path


def odm_folder(folder):
    (folder / "opensfm").mkdir()
    path = write_odm(folder / "opensfm/reconstruction.json", SHOTS)
    path.write_text(path.read_text(), encoding="utf-8-sig")
    return folder


WRITERS = {
    "odm": lambda folder: write_odm(folder / "reconstruction.json", SHOTS),
    "odm's folder": odm_folder,
    "pix4d's folder": lambda folder: write_pix4d(folder / "1_initial/params", SHOTS).parents[1],
    "metashape's export": lambda folder: write_metashape(folder / "cameras.xml", SHOTS),
    "metashape with a geoid": lambda folder: write_metashape(folder / "cameras.xml", SHOTS, geoid=-14.2),
    "metashape's project": lambda folder: write_project(folder / "my trial.psx"),
    "metashape's archive": lambda folder: zipped(folder / "a.psz", f"<document>{metashape_chunk(SHOTS)}</document>"),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_every_program_s_cameras_put_points_where_opencv_does(tmp_path, kind):
    cameras = read_cameras(WRITERS[kind](tmp_path))
    # Geocentric metres are true ones, and the map's are 0.04% shorter.
    assert furthest(cameras.site, [pose for _, pose in cameras.poses]) < (0.25 if "metashape" in kind else 0.001)


def test_rtk_tags_put_points_where_opencv_does(tmp_path):
    for shot in SHOTS:
        shot.save(tmp_path, CANOPY, pixels=np.zeros((800, 1200, 3), np.uint8))
    posed = pose_photos(sorted(tmp_path.iterdir()), None, None)
    assert furthest(posed.site, posed.poses) < 0.4


def test_a_photo_that_dji_has_straightened_has_its_calibrated_focal_length(tmp_path):
    tags = b'DewarpFlag="1" drone-dji:CalibratedFocalLength="1630" drone-dji:CalibratedOpticalCenterX="1200"'
    xmp, exif = SHOTS[0].xmp(CANOPY, 50).replace(b'DewarpFlag="0"', tags), Image.Exif()
    exif.get_ifd(0x8769).update({0x920A: 8.8, 0xA405: 24})
    Image.new("RGB", (1200, 800)).save(tmp_path / "a.jpg", xmp=xmp, exif=exif)
    lens = pose_photos([tmp_path / "a.jpg"], None, None).poses[0].intrinsics
    assert (lens.focal_pixels, lens.radial) == (pytest.approx(815), ())


def test_pix4d_in_feet_and_without_its_crs(tmp_path):
    folder = write_pix4d(tmp_path / "params", SHOTS)
    metres = read_cameras(folder)
    (folder / "trial_wkt.prj").unlink()
    with pytest.raises(FieldError, match=r"trial_wkt\.prj"):
        read_cameras(folder)
    feet = read_cameras(folder, pyproj.CRS("+proj=utm +zone=50 +datum=WGS84 +units=ft"))
    point = np.array([[CORNER[0] + 2, CORNER[1] - 2, 40]])
    for (_, one), (_, other) in zip(metres.poses, feet.poses, strict=True):
        expected = one.to_pixels(metres.site.from_map(point))
        assert other.to_pixels(feet.site.from_map(point * (1, 1, 0.3048))) == pytest.approx(expected)


def test_cameras_that_metashape_did_not_solve_or_use_have_no_pose(tmp_path):
    path = write_metashape(tmp_path / "cameras.xml", SHOTS, unsolved=[SHOTS[0].name])
    text = path.read_text().replace('<camera id="1"', '<camera enabled="false" id="1"')
    text = text.replace('<camera id="2"', '<camera component_id="1" id="2"')
    path.write_text(text.replace("<cameras>", '<components active_id="0"/><cameras>'))
    assert [pose is None for _, pose in read_cameras(path).poses][:4] == [True, True, True, False]


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("odm", lambda text: text[: len(text) // 2], "cannot be read as cameras"),
        ("odm", lambda text: "", "cannot be read as cameras"),
        ("odm", lambda text: json.dumps(json.loads(text)[0]["cameras"]), "opensfm/reconstruction.json"),
        ("odm", lambda text: text.replace("reference_lla", "other"), "not georeferenced"),
        ("odm", lambda text: text.replace('"brown"', '"fisheye"'), "fisheye lens"),
        ("odm", lambda text: text.replace('"translation"', '"t"'), "lacks 'translation'"),
        ("metashape's export", lambda text: text[:-30], "cannot be read as cameras"),
        ("metashape's export", lambda text: text.replace("rotation>", "other>"), "not georeferenced"),
        ("metashape's export", lambda text: text.replace('"frame"', '"spherical"'), "spherical lens"),
        ("metashape's export", lambda text: text.replace("<f>800.0", "<f>nan"), "impossible values"),
        ("metashape's export", lambda text: "<annotation/>", "neither a Metashape project"),
        ("metashape's project", lambda text: text.replace("files", "moved"), "needs its folder"),
    ],
)
def test_a_faulty_file_of_cameras_is_named_with_its_fault(tmp_path, kind, change, message):
    path = WRITERS[kind](tmp_path)
    path.write_text(change(path.read_text()))
    with pytest.raises(FieldError, match=message) as raised:
        read_cameras(path)
    assert path.name in str(raised.value)


def test_a_table_of_positions_has_no_lenses(tmp_path):
    (tmp_path / "CamPos.txt").write_text("DJI_0001 1 2 3 0 0 0")
    for path in (tmp_path / "CamPos.txt", tmp_path):
        with pytest.raises(FieldError, match="Give OpenDroneMap's"):
            read_cameras(path)


@given(st.floats(0, 600), st.floats(0, 400))
def test_a_pixel_s_ray_leads_back_to_it(x, y):
    assert PHANTOM.to_pixels(PHANTOM.to_ideal(np.array([[x, y]])))[0] == pytest.approx((x, y), abs=0.02)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_lens_follows_a_photo_that_was_halved_and_is_turned_by_its_exif(orientation, kind):
    stored, exif = np.zeros((200, 300), np.uint8), Image.Exif()
    stored[40, 70], exif[0x112] = 255, orientation
    Image.fromarray(stored).save(file := io.BytesIO(), kind, exif=exif)
    shown = np.asarray(ImageOps.exif_transpose(Image.open(file)))
    file.seek(0)
    point = PHANTOM.as_displayed(Header.of(file)).to_pixels(PHANTOM.to_ideal(np.array([[141.0, 81.0]])))[0]
    assert point == pytest.approx(np.add(np.unravel_index(shown.argmax(), shown.shape)[::-1], 0.5), abs=0.01)


def test_a_cropped_photo_does_not_fit_its_lens():
    with pytest.raises(ImageError, match="cropped"):
        PHANTOM.as_displayed(Header(600, 338, "JPEG", (False, 1, 1)))
    with pytest.raises(ValueError, match="impossible"):
        replace(PHANTOM, matrix=np.zeros((2, 3)))


@pytest.mark.parametrize(
    ("cameras", "photos", "matched"),
    [
        (["DJI_1", "my_photo.jpg", "v1.2"], ["/v1.2.JPG", "/f/My photo.JPG", "/f/dji_1.jpg"], {0: 2, 1: 1, 2: 0}),
        (["..\\100M\\a.JPG", "..\\101M\\a.JPG"], ["/f/101M/a.JPG", "/f/100M/a.JPG"], {0: 1, 1: 0}),
        (["a.JPG"], ["/f/a.tif", "/f/a.JPG"], {1: 0}),
        (["a", "a"], ["/f/100M/a.JPG", "/f/101M/a.JPG"], {}),
        (["a"], ["/f/100M/a.JPG", "/f/101M/a.JPG"], {}),
    ],
)
def test_photos_find_their_cameras_by_name_and_folder_and_never_by_chance(cameras, photos, matched):
    nowhere = np.full((3, 2), np.nan)
    assert match_photos(cameras, nowhere, photos, nowhere) == matched


def test_namesakes_are_told_apart_by_their_gps():
    places = np.array([(0, 0), (60, 0.0)])
    assert match_photos(["a", "a"], places, ["/1/a.jpg", "/2/a.jpg"], places[::-1] + 2) == {0: 1, 1: 0}
