import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from ricecount.errors import ImageError, ImageTooLargeError
from ricecount.images.find import find_photos, gather_photos
from ricecount.images.photo import Photo
from ricecount.images.windows import BLANK


def saved(pixels, kind, **options):
    file = io.BytesIO()
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(file, kind, **options)
    return file.getvalue()


def difference(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b).mean()


@pytest.mark.parametrize(
    ("kind", "options", "tolerance"),
    [
        ("PNG", {}, 0),
        ("BMP", {}, 0),
        ("TIFF", {"compression": "tiff_lzw"}, 0),
        ("WEBP", {"lossless": True}, 0),
        ("JPEG", {"quality": 95}, 5),
        ("JPEG", {"quality": 95, "progressive": True}, 5),
        ("MPO", {"quality": 95, "save_all": True, "append_images": [Image.new("RGB", (64, 48))]}, 5),
        ("HEIF", {"quality": 90}, 4),
    ],
)
def test_every_format_decodes_and_is_refused_when_cut_short(tile, kind, options, tolerance):
    data = saved(tile, kind, **options)
    assert difference(Photo.open(data).pixels(), tile) <= tolerance
    with pytest.raises(ImageError, match="damaged"):
        Photo.open(data[: len(data) * 2 // 3]).pixels()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_is_read_as_it_is_displayed(tile, kind, orientation):
    picture = Image.fromarray(tile[:96, :160])
    picture.getexif()[0x0112] = orientation
    photo = Photo.open(
        saved(picture, kind, exif=picture.getexif().tobytes(), **({} if kind == "TIFF" else {"quality": 95}))
    )
    displayed = ImageOps.exif_transpose(picture)
    assert (photo.width, photo.height) == displayed.size
    assert difference(photo.pixels(), np.asarray(displayed)) < 5
    assert difference(photo.pixels(0.5), np.asarray(displayed.reduce(2))) < 6


def test_grey_sixteen_bit_palette_and_cmyk(tile):
    grey = tile[..., 1]
    for source in (grey, saved(grey, "PNG"), saved(grey.astype(np.uint16) * 257, "PNG"), grey.astype(np.uint16) * 257):
        assert difference(Photo.open(source).pixels(), np.dstack([grey] * 3)) == 0
    assert difference(Photo.open(saved(grey, "JPEG", quality=95)).pixels(), np.dstack([grey] * 3)) < 3
    assert difference(Photo.open(saved(Image.fromarray(tile).quantize(), "PNG")).pixels(), tile) < 4
    assert difference(Photo.open(saved(Image.fromarray(tile).convert("CMYK"), "JPEG", quality=95)).pixels(), tile) < 4


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_sixteen_bit_colour(tile, suffix):
    import cv2

    _, data = cv2.imencode(suffix, tile[..., ::-1].astype(np.uint16) * 257)
    assert difference(Photo.open(data.tobytes()).pixels(), tile) == 0
    _, data = cv2.imencode(suffix, tile[..., ::-1].astype(np.uint16) * 16)
    with pytest.raises(ImageError, match="save it with 8 bits"):
        Photo.open(data.tobytes()).pixels()


@pytest.mark.parametrize("gain", [64, 16, 4, 1])
def test_sixteen_bits_that_hold_fewer_are_not_taken_for_a_dark_picture(tile, gain):
    deep = tile.astype(np.uint16) * gain
    assert difference(Photo.open(deep).pixels(), tile) == 0
    assert difference(Photo.open(saved(deep[..., 1], "PNG")).pixels()[..., 0], tile[..., 1]) == 0


def test_transparent_pixels_are_not_counted(tile, counter):
    alpha = np.full(tile.shape[:2], 255, np.uint8)
    alpha[:, 260:] = 0
    data = saved(np.dstack([tile, alpha]), "PNG")
    assert (Photo.open(data).pixels()[:, 260:] == BLANK).all()
    assert 0 < counter.count(data).detections.centres[:, 0].max() < 260


def test_stray_bytes_are_forgiven_but_do_not_hide_a_missing_end(tile):
    clean = saved(tile, "JPEG")
    quirky = clean.replace(b"\xff\xda", b"\x00\x00\xff\xda", 1)
    assert difference(Photo.open(quirky).pixels(), Photo.open(clean).pixels()) == 0
    for damaged in (quirky[:-5000], clean[:5000] + clean[-5000:]):
        with pytest.raises(ImageError, match="truncated"):
            Photo.open(damaged).pixels()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"", "empty"),
        (b"<html>Not found</html>", "not a JPEG"),
        ("no such file.jpg", "No such file"),
        (np.zeros((3, 50, 50), np.uint8), r"\(3, 50, 50\)"),
        (np.zeros((50, 50, 3)), "float64"),
    ],
)
def test_a_bad_source_is_named_with_its_cause(source, cause):
    with pytest.raises(ImageError, match=cause):
        Photo.open(source)


def test_the_pixel_limit_is_read_from_the_header():
    def claiming(width, height):
        data = saved(np.zeros((1, 1, 3), np.uint8), "PNG")
        header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
        return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]

    assert Photo.open(claiming(16_320, 12_240)).width == 16_320
    with pytest.raises(ImageTooLargeError, match="250 megapixels"):
        Photo.open(claiming(50_000, 50_000))


def test_folders_are_searched_in_depth_without_system_files(flight):
    for stray in ("._a.jpg", "Thumbs.db", "__MACOSX/a.jpg", ".thumbnails/a.png", "notes.txt"):
        (flight / stray).parent.mkdir(exist_ok=True)
        (flight / stray).write_bytes(b"stray")
    (flight / "loop").symlink_to(flight)
    assert {path.relative_to(flight).as_posix() for path in find_photos(flight)} == {"a.jpg", "田 1/a.JPG", "=1+1.jpeg"}
    assert len(gather_photos([flight, flight / "a.jpg"])) == 3
