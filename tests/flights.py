"""Flights rendered from a picture of a canopy, with their cameras as each program saves them.

OpenCV does the projecting, so that ricecount's own is checked and not repeated.
"""

import json
import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
import pyogrio
import pyproj
import rasterio
import shapely
from affine import Affine
from PIL import Image

from ricecount.images.georeference import reproject

UTM, CORNER = "EPSG:32650", (500_000, 3_540_000)  # on the central meridian, where the map points north
SHRINK = 0.9996  # a metre on the ground is this long on the map there
SOIL = (112, 92, 68)
PHANTOM = (-0.267, 0.112, 0.0009, 0.0001, -0.033)  # k1, k2, p1, p2, k3 of a Phantom 4 RTK
CROP_HEIGHT = 0.9


@dataclass(frozen=True)
class Canopy:
    """A picture on a sloping plane. Places are metres of UTM east and north of its top left corner, and elevations."""

    pixels: np.ndarray
    gsd_mm: float
    plots: dict  # each id's x1, y1, x2, y2 in the picture
    slope: tuple = (0.05, -0.03)
    elevation: float = 40.0
    is_endless: bool = False  # whether the picture repeats, in place of bare soil around it

    @cached_property
    def to_place(self):
        """From x, y and 1."""
        side = self.gsd_mm / 1000 * SHRINK
        return np.array([[side, 0, 0], [0, -side, 0], [side * self.slope[0], -side * self.slope[1], self.elevation]])

    def places(self, points):
        return np.column_stack([points, np.ones(len(points))]) @ self.to_place.T

    def write_plots(self, path, crs=UTM):
        boxes = shapely.box(*np.array(list(self.plots.values())).T)
        shapes = shapely.transform(boxes, lambda xy: reproject(self.places(xy)[:, :2] + CORNER, UTM, crs))
        ids, wkt = np.array(list(map(str, self.plots)), object), pyproj.CRS(crs).to_wkt()
        pyogrio.raw.write(path, shapely.to_wkb(shapes), [ids], ["plot"], geometry_type="Polygon", crs=wkt)
        return path

    def write_surface(self, path, step=25, rise=0.0):
        """As photogrammetry gives it: noisy, with holes and spikes, and low in the alleys. `step` is in pixels."""
        random, shape = np.random.default_rng(1), [side // step + 1 for side in self.pixels.shape[:2]]
        centres = (np.indices(shape).reshape(2, -1).T[:, ::-1] + 0.5) * step
        values = (self.places(centres)[:, 2] + rise - CROP_HEIGHT).reshape(shape)
        for left, top, right, bottom in (np.array(list(self.plots.values())) / step).round().astype(int).clip(0):
            values[top:bottom, left:right] += CROP_HEIGHT
        values += random.normal(0, 0.02, shape) + random.choice([0, -CROP_HEIGHT, 3], shape, p=[0.88, 0.1, 0.02])
        values[random.random(shape) < 0.05] = -9999
        side = step * self.to_place[0, 0]
        layout = {"width": shape[1], "height": shape[0], "count": 1, "dtype": "float32", "nodata": -9999}
        with rasterio.open(
            path, "w", crs=UTM, transform=Affine(side, 0, CORNER[0], 0, -side, CORNER[1]), **layout
        ) as f:
            f.write(values.astype(np.float32), 1)
        return path


@dataclass(frozen=True)
class Lens:
    width: int
    height: int
    distortion: tuple = PHANTOM
    zoom: float = 1

    @property
    def focal(self):
        return self.zoom * self.width * 2 / 3

    @property
    def offset(self):
        """Of the principal point from the centre."""
        return -0.002 * self.width, 0.005 * self.width

    @cached_property
    def matrix(self):
        """OpenCV's, in which a pixel's centre has whole numbers."""
        x, y = np.add(self.offset, ((self.width - 1) / 2, (self.height - 1) / 2))
        return np.array([[self.focal, 0, x], [0, self.focal, y], [0, 0, 1]])

    def undistorted(self, pixels):
        until = (cv2.TERM_CRITERIA_COUNT, 60, 0)
        return cv2.undistortPoints(pixels[:, None], self.matrix, np.array(self.distortion), criteria=until)

    @cached_property
    def ideal(self):
        """Of each pixel: exact for every eighth, and smooth between."""
        columns, rows = self.width // 8 + 2, self.height // 8 + 2
        coarse = np.indices((rows, columns)).reshape(2, -1).T[:, ::-1] * 8.0 - 4.5
        fine = cv2.resize(self.undistorted(coarse).reshape(rows, columns, 2).astype(np.float32), None, fx=8, fy=8)
        return np.ascontiguousarray(fine[8 : 8 + self.height, 8 : 8 + self.width])


@dataclass(frozen=True)
class Shot:
    name: str
    lens: Lens
    place: np.ndarray
    angles: tuple  # the gimbal's yaw, pitch and roll, in degrees

    @cached_property
    def rotation(self):
        """From east, north and up to the picture's right, down and ahead."""
        yaw, pitch, roll = np.radians(self.angles)
        ahead = np.array([math.sin(yaw) * math.cos(pitch), math.cos(yaw) * math.cos(pitch), math.sin(pitch)])
        level = np.array([math.cos(yaw), -math.sin(yaw), 0])
        right = level * math.cos(roll) + np.cross(ahead, level) * math.sin(roll)
        return np.array([right, np.cross(ahead, right), ahead])

    def project(self, places):
        turn, lens = cv2.Rodrigues(self.rotation)[0], self.lens
        points = cv2.projectPoints(places - self.place, turn, np.zeros(3), lens.matrix, np.array(lens.distortion))[0]
        return points[:, 0] + 0.5

    def shows(self, canopy, pixels):
        """Where these pixels of the photo are in the canopy's picture."""
        return cv2.perspectiveTransform(self.lens.undistorted(pixels - 0.5), self._to_picture(canopy))[:, 0]

    def render(self, canopy):
        from_centres = np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]])
        source = cv2.perspectiveTransform(self.lens.ideal, from_centres @ self._to_picture(canopy))
        beyond = cv2.BORDER_WRAP if canopy.is_endless else cv2.BORDER_CONSTANT
        return cv2.remap(canopy.pixels, source, None, cv2.INTER_CUBIC, borderMode=beyond, borderValue=SOIL)

    def _to_picture(self, canopy):
        return np.linalg.inv(self.rotation @ (canopy.to_place - np.outer(self.place, (0, 0, 1))))

    def xmp(self, canopy, rtk_flag):
        lens, (longitude, latitude) = self.lens, reproject(self.place[None, :2] + CORNER, UTM, "EPSG:4326")[0]
        tags = {"GpsLatitude": f"{latitude:.9f}", "GpsLongtitude": f"{longitude:.9f}", "RtkFlag": rtk_flag}
        tags |= {f"Gimbal{axis}Degree": f"{angle:+.2f}" for axis, angle in zip(AXES, self.angles, strict=True)}
        tags |= {"AbsoluteAltitude": f"{self.place[2]:+.3f}", "DewarpFlag": 0}
        tags["RelativeAltitude"] = f"{self.place[2] - canopy.elevation + CROP_HEIGHT:+.2f}"
        dewarp = (lens.focal, lens.focal, *lens.offset, *lens.distortion)
        tags["DewarpData"] = "2018-09-07;" + ",".join(f"{number:.6f}" for number in dewarp)
        cells = " ".join(f'drone-dji:{name}="{value}"' for name, value in tags.items())
        return f"<x:xmpmeta><rdf:Description {cells}/></x:xmpmeta>".encode()

    def save(self, folder, canopy, rtk_flag=50, day="2026:08:20", pixels=None, has_gps=True):
        exif, degrees = Image.Exif(), reproject(self.place[None, :2] + CORNER, UTM, "EPSG:4326")[0]
        exif.get_ifd(0x8769)[0x9003] = f"{day} 10:00:00"
        if has_gps:
            exif.get_ifd(0x8825).update({1: "N", 2: (degrees[1], 0, 0), 3: "E", 4: (degrees[0], 0, 0)})
        folder.mkdir(parents=True, exist_ok=True)
        picture = Image.fromarray(self.render(canopy) if pixels is None else pixels)
        picture.save(folder / self.name, quality=92, subsampling=1, exif=exif, xmp=self.xmp(canopy, rtk_flag))


AXES = ("Yaw", "Pitch", "Roll")


def fly(canopy, lens, overlap=0.8, tilt=3.0, heading=0.0, seed=0):
    """Up and down over the picture at about its resolution, each photo a little off in height and in every angle."""
    random, (rows, columns) = np.random.default_rng(seed), canopy.pixels.shape[:2]
    turn = np.radians(heading)
    axes = np.array([[math.cos(turn), math.sin(turn)], [-math.sin(turn), math.cos(turn)]])
    spans, steps = np.abs(axes) @ (columns, rows), np.array([lens.width, lens.height]) * (1 - overlap)
    xs, ys = ((np.arange(n) - (n - 1) / 2) * step for step, n in zip(steps, np.ceil(spans / steps), strict=True))
    shots = []
    for line, x in enumerate(xs):
        for y in ys[:: 1 if line % 2 else -1]:
            point = (x, y) @ axes + (columns / 2, rows / 2)
            if (point >= 0).all() and (point <= (columns, rows)).all():
                height = lens.focal * canopy.gsd_mm / 1000 * random.uniform(0.97, 1.03)
                angles = random.normal((heading + 180 * (line % 2), -90, 0), tilt)
                place = canopy.places([point])[0] + random.normal((0, 0, height), (0.01 * height, 0.01 * height, 0))
                shots.append(Shot(f"DJI_{len(shots) + 1:04}.JPG", lens, place, tuple(angles.round(2))))
    return shots


def moved(shots, by):
    return [replace(shot, place=shot.place + by) for shot in shots]


def write_odm(path, shots, tie_points=1):
    lens, (longitude, latitude) = shots[0].lens, reproject(np.array([CORNER]), UTM, "EPSG:4326")[0]
    camera = {"projection_type": "brown", "width": lens.width, "height": lens.height}
    camera |= dict(zip(("k1", "k2", "p1", "p2", "k3"), lens.distortion, strict=True))
    lengths = np.array([lens.focal, lens.focal, *lens.offset]) / lens.width
    camera |= dict(zip(("focal_x", "focal_y", "c_x", "c_y"), lengths.tolist(), strict=True))
    solved = {
        shot.name: {
            "rotation": cv2.Rodrigues(shot.rotation)[0].ravel().tolist(),
            "translation": (-shot.rotation @ shot.place).tolist(),
            "camera": "dji",
        }
        for shot in shots
    }
    origin = {"latitude": latitude, "longitude": longitude, "altitude": 0.0}
    point = {"color": [90.0, 120.0, 60.0], "coordinates": [math.pi, math.e, math.tau]}
    points = dict.fromkeys(range(tie_points), point)
    whole = [{"cameras": {"dji": camera}, "shots": solved, "points": points, "reference_lla": origin}]
    path.write_text(json.dumps(whole, indent=4))
    return path


def write_pix4d(folder, shots):
    def lines(*rows):
        return "".join(" ".join(map(str, row)) + "\r\n" for row in rows)

    folder.mkdir(parents=True)
    text = "fileName imageWidth imageHeight\r\ncamera matrix K [3x3]\r\ncamera model m = K [R|-Rt] X\r\n\r\n"
    for shot in shots:
        lens, (k1, k2, p1, p2, k3) = shot.lens, shot.lens.distortion
        matrix = lens.matrix + np.outer((0.5, 0.5, 0), (0, 0, 1))
        place = shot.place - (0, 0, 30)
        text += lines((shot.name, lens.width, lens.height), *matrix, (k1, k2, k3), (p1, p2), place, *shot.rotation)
    (folder / "trial_calibrated_camera_parameters.txt").write_bytes(text.encode())
    (folder / "trial_offset.xyz").write_text(f"{CORNER[0]} {CORNER[1]} 30.000")
    (folder / "trial_wkt.prj").write_text(pyproj.CRS(UTM).to_wkt("WKT1_ESRI"))
    return folder


def metashape_chunk(shots, unsolved=(), geoid=None):
    """In a chunk's own turned and scaled coordinates, which it ties to geocentric ones."""

    def text(numbers):
        return " ".join(map(str, np.ravel(numbers)))

    def geocentric(places):
        transformer = pyproj.Transformer.from_crs(pyproj.CRS(UTM).to_3d(), "EPSG:4978", always_xy=True)
        return np.column_stack(transformer.transform(*(np.add(places, (*CORNER, geoid or 0))).T))

    origin, *ends = geocentric([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)])
    axes = (ends - origin) / np.linalg.norm(ends - origin, axis=1, keepdims=True)
    turn, scale, lens, cameras = cv2.Rodrigues(np.array([0.3, -1.0, 2.0]))[0], 7.5, shots[0].lens, ""
    for number, shot in enumerate(shots):
        position = turn.T @ (geocentric([shot.place])[0] - origin) / scale
        placed = np.vstack([np.column_stack([turn.T @ axes.T @ shot.rotation.T, position]), (0, 0, 0, 1)])
        x, y, z = np.add(shot.place, (*CORNER, 0))
        cameras += f'<camera id="{number}" sensor_id="0" label="{shot.name.rpartition("/")[2][:-4]}">'
        cameras += "" if shot.name in unsolved else f"<transform>{text(placed)}</transform>"
        cameras += f'<reference x="{x}" y="{y}" z="{z}" enabled="true"/></camera>'
    k1, k2, p2, p1, k3 = lens.distortion
    terms = {"f": lens.focal, "cx": lens.offset[0], "cy": lens.offset[1], "k1": k1, "k2": k2, "k3": k3}
    terms = "".join(f"<{name}>{value}</{name}>" for name, value in (terms | {"p1": p1, "p2": p2}).items())
    size = f'<resolution width="{lens.width}" height="{lens.height}"/>'
    crs = pyproj.CRS(f"{UTM}+5773" if geoid else UTM).to_wkt("WKT1_GDAL")
    return (
        f'<chunk label="Chunk 1"><sensors><sensor id="0" label="FC6310R" type="frame">{size}'
        f'<calibration type="frame" class="initial">{size}<f>1</f></calibration>'
        f'<calibration type="frame" class="adjusted">{size}{terms}</calibration></sensor></sensors>'
        f'<cameras><group id="0">{cameras}</group></cameras><transform><rotation>{text(turn)}</rotation>'
        f"<translation>{text(origin)}</translation><scale>{scale}</scale></transform>"
        f"<reference>{crs}</reference></chunk>"
    )


def write_metashape(path, shots, **more):
    path.write_text(f'<?xml version="1.0"?><document version="2.0.0">{metashape_chunk(shots, **more)}</document>')
    return path
