"""What a photo's tags say of the ground that it shows."""

import numpy as np
import pytest
from test_areas import from_a_drone

from ricecount.counting.density import with_density
from ricecount.counting.ground import camera_of, ground_of, region_in
from ricecount.counting.options import Options
from ricecount.counting.result import Count
from ricecount.detections import Detections
from ricecount.images.photo import Photo

RADIAL = (-0.268, 0.113, -0.034)
CALIBRATION = (
    'drone-dji:CalibratedOpticalCenterX="2736.0" drone-dji:CalibratedOpticalCenterY="1824.0" '
    'drone-dji:DewarpData=" 2020-01-02;3648.0,3648.0,2.0,-3.0,{},{},0.0001,0.0001,{}" '
).format(*RADIAL)
FULL_FRAME = {"FocalLength": 36, "FocalLengthIn35mmFilm": 0, "FocalPlaneResolutionUnit": 4}


def area(size=(600, 400), options=None, **camera):
    photo = Photo.open(from_a_drone(np.zeros((*size[::-1], 3), np.uint8), **camera))
    options = Options.of(**options or {"height_m": 1})
    result = Count(None, *size, Detections.certain([]), 1, "m", region=region_in(*size, options))
    return with_density(result, ground_of(photo, camera_of(photo), options), None).area_m2


@pytest.mark.parametrize("options", [{"height_m": 1}, {"gsd_mm": 2.5}, {"height_m": 1, "region": "0,0,150,100"}])
def test_a_distorted_photo_has_the_area_of_the_ground_that_falls_into_it(options):
    x, y = np.meshgrid(*[np.arange(-1.1, 1.1, 0.002)] * 2)  # metres, a metre from the camera
    squared = x**2 + y**2
    across, down = np.array([x, y]) * np.polynomial.polynomial.polyval(squared, (1, *RADIAL)) * 400
    right, bottom = (-150, -100) if "region" in options else (300, 200)
    seen = (squared < 1.8) & (across > -300) & (across < right) & (down > -200) & (down < bottom)
    found = area(options=options, xmp=CALIBRATION + 'drone-dji:DewarpFlag="0"')
    assert found == pytest.approx(seen.sum() * 0.002**2, rel=0.01)


def test_a_photo_that_the_camera_corrected_is_not_corrected_again():
    assert area(xmp=CALIBRATION + 'drone-dji:DewarpFlag="1"') == area() == 1.5


@pytest.mark.parametrize(("focal", "taken", "width"), [(8.67, 0, 1.5), (8.8, 8192, 1.5), (8.8, 4864, 4 / 3)])
def test_a_one_inch_sensor_may_have_either_shape(focal, taken, width):
    found = area((400, 300), FocalLength=focal, ExifImageWidth=taken, ExifImageHeight=taken * 3 // 4)
    assert found == pytest.approx(width**2 * 3 / 4, rel=0.001)


def test_a_reduced_photo_keeps_its_area_while_exif_has_its_first_size():
    taken = {"ExifImageWidth": 6000, "ExifImageHeight": 4000, "software": "GIMP 2.10"}
    assert area(**taken) == 1.5
    assert area(**taken, **FULL_FRAME, FocalPlaneXResolution=6000 / 36) == pytest.approx(2 / 3, rel=0.001)


@pytest.mark.parametrize(
    ("size", "camera"),
    [
        ((600, 400), {"software": "Adobe Photoshop 25.0"}),
        ((600, 400), {"xmp": 'crs:HasCrop="True"'}),
        ((400, 400), {}),
        ((600, 400), FULL_FRAME | {"FocalPlaneXResolution": 6000 / 36}),
    ],
)
def test_a_photo_whose_size_an_editor_rewrote_gets_no_area_from_its_height(size, camera):
    assert area(size, ExifImageWidth=size[0], ExifImageHeight=size[1], **camera) is None
    assert area(size, {"gsd_mm": 2}, **camera)


@pytest.mark.parametrize(
    ("xmp", "down", "slanting"),
    [
        ('drone-parrot:CameraPitchDegree="{}"', -88, -30),
        ('Camera:Pitch="{}" Camera:Roll="2"', 1.5, 60),
        ('Camera:Pitch="0" Camera:Roll="{}"', -3, 40),
        ('drone-dji:GimbalPitchDegree="+0.00" drone-dji:GimbalRollDegree="0" drone-dji:GimbalYawDegree="{}"', 0, 71),
        (
            '><drone-skydio:VehicleOrientationNED drone-skydio:Pitch="-4"/><drone-skydio:CameraOrientationNED>'
            "<drone-skydio:Pitch>{}</drone-skydio:Pitch",
            -89.5,
            -7,
        ),
    ],
)
def test_each_makes_angle_is_read(xmp, down, slanting):
    assert [area(pitch=None, xmp=xmp.format(angle)) for angle in (down, slanting)] == [1.5, None]
