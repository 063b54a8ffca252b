"""Solved cameras, from whichever program's file or folder is given."""

import zipfile
import zlib
from pathlib import Path
from xml.etree.ElementTree import ParseError

import pyproj

from ricecount.cameras import pix4d
from ricecount.cameras.metashape import read_metashape
from ricecount.cameras.odm import read_odm
from ricecount.cameras.site import Cameras
from ricecount.errors import FieldError, some

KINDS = (
    "OpenDroneMap's opensfm/reconstruction.json, a Metashape project (.psx, .psz) or its cameras exported as XML, "
    f"or Pix4D's 1_initial/params/NAME{pix4d.ENDING}"
)
IN_A_PROJECT = (
    *("reconstruction.json", "opensfm/reconstruction.json", "*.psx", "*.psz"),
    *(f"{folders}*{pix4d.ENDING}" for folders in ("", "params/", "1_initial/params/")),
)
_DAMAGE = (
    *(ValueError, LookupError, TypeError, AttributeError, EOFError, ParseError),
    *(zipfile.BadZipFile, zlib.error, pyproj.exceptions.ProjError),
)


def read_cameras(path: Path, otherwise: pyproj.CRS | None = None) -> Cameras:
    """`otherwise` is the CRS to take for a file that needs one and names none."""
    if not path.exists():
        raise FieldError(f"--cameras {path} does not exist")
    path = _within(path) if path.is_dir() else path
    try:
        if path.name.endswith(pix4d.ENDING):
            cameras = pix4d.read_pix4d(path, otherwise)
        elif path.suffix.lower() == ".json":
            cameras = read_odm(path)
        elif path.suffix.lower() in (".psx", ".psz", ".xml"):
            cameras = read_metashape(path)
        else:
            raise FieldError(f"{path} is no file of cameras with their lenses. Give {KINDS}")
    except _DAMAGE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise FieldError(f"{path} cannot be read as cameras: {cause}") from None
    if not any(pose for _, pose in cameras.poses):
        raise FieldError(f"{path} holds no solved cameras")
    return cameras


def _within(folder: Path) -> Path:
    found = [path for pattern in IN_A_PROJECT for path in sorted(folder.glob(pattern)) if path.name[0] != "."]
    if len(found) > 1:
        raise FieldError(f"{folder} holds several sets of cameras, so name one: {some(list(map(str, found)))}")
    if not found:
        raise FieldError(f"{folder} holds no solved cameras. Give {KINDS}")
    return found[0]
