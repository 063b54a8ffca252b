"""A layer of shapes with their attributes, as GIS tools save it: GeoJSON, GeoPackage, shapefile or KML, also zipped."""

import json
import re
import tempfile
import warnings
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import pyproj
import shapely

from ricecount.detections import Array
from ricecount.errors import FieldError, some
from ricecount.fields.ids import id_columns
from ricecount.images.find import find_files

KML = (".kml", ".kmz")
SUFFIXES = (".geojson", ".json", ".gpkg", ".shp", *KML)
SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg")
KML_DISPLAY = ("id", "altitudeMode", "tessellate", "extrude", "visibility", "drawOrder", "icon")  # GDAL adds these


@dataclass(frozen=True)
class Layer:
    shapes: Array
    crs: pyproj.CRS | None
    fields: dict[str, list[str]]
    notes: list[str]


def read_layer(path: Path, name: str | None) -> Layer:
    """The layer of that name, or else the one with polygons."""
    if path.suffix.lower() not in (*SUFFIXES, ".zip"):
        raise FieldError(f"{path}: plots must be in a {', '.join(SUFFIXES)} or .zip file")
    try:
        with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
            files = _unzip(path, Path(scratch)) if path.suffix.lower() == ".zip" else [path.absolute()]
            layer = _choose(path, files, name)
    except UnicodeDecodeError:
        raise FieldError(
            f"the text in {path} is not UTF-8, and its encoding is not stated. Save it as UTF-8; or beside a "
            "shapefile, put a .cpg file of the same name that holds the encoding, such as GBK or CP1252"
        ) from None
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, shapely.errors.GEOSException) as error:
        cause = re.sub(r".* not recognized as .*", "it is damaged, or not what its name says", str(error), flags=re.S)
        raise FieldError(f"{path} cannot be read as plots: {cause}") from None
    if not len(layer.shapes):
        raise FieldError(f"{path} holds no plots")
    return layer


def _unzip(path: Path, folder: Path) -> list[Path]:
    try:
        with zipfile.ZipFile(path) as archive:
            wanted = [name for name in archive.namelist() if name.lower().endswith(SUFFIXES + SHAPEFILE_PARTS)]
            archive.extractall(folder, wanted)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise FieldError(f"{path} is not a readable zip file: {error}") from None
    files = [file for file in find_files(folder) if file.suffix.lower() in SUFFIXES]
    if not files:
        raise FieldError(f"{path} holds no {', '.join(SUFFIXES)} file")
    return [file for file in files if file.suffix.lower() != ".json"] or files  # beside others, JSON is metadata


def _choose(path: Path, files: list[Path], wanted: str | None) -> Layer:
    listed = [(file, str(name), kind or "") for file in files for name, kind in pyogrio.list_layers(file).tolist()]
    likely = [entry for entry in listed if "Polygon" in entry[2] or entry[2].startswith("Unknown")]
    chosen = [entry for entry in listed if entry[1] == wanted] if wanted else likely or listed
    if chosen and len(files) == 1 and files[0].suffix.lower() in KML:
        return _placemarks(path, {name: _read(file, name) for file, name, _ in chosen})
    if len(chosen) != 1:
        names = ", ".join(name for _, name, _ in listed)
        raise FieldError(f"{path}: say which layer holds the plots with --plot-layer; it has {names or 'none'}")
    return _read(*chosen[0][:2])


def _read(file: Path, name: str) -> Layer:
    info = pyogrio.read_info(file, name, encoding=None)
    # Where a shapefile states no encoding, Latin-1 would be assumed, which turns any text into wrong letters.
    encoding = "UTF-8" if info["encoding"] != "UTF-8" else None
    about, numbers, geometry, columns = pyogrio.raw.read(
        file, name, encoding, force_2d=True, datetime_as_string=True, return_fids=True
    )
    shapes = shapely.from_wkb(np.array([], object) if geometry is None else geometry, on_invalid="fix")
    for number in np.flatnonzero(shapely.get_type_id(shapes) == shapely.GeometryType.GEOMETRYCOLLECTION):
        parts = shapely.get_parts(shapely.get_parts(shapes[number]))  # often a polygon with a pin for its name
        shapes[number] = shapely.multipolygons(parts[shapely.get_dimensions(parts) == 2])
    fields = {str(field): list(map(_text, column)) for field, column in zip(about["fields"], columns, strict=True)}
    # GDAL keeps a table's key, and a GeoJSON feature's own id, apart from the fields.
    has_own_ids = info["driver"] == "GeoJSON" and not np.array_equal(numbers, np.arange(len(numbers)))
    for key in id_columns([info["fid_column"] or ("id" if has_own_ids else "")]):
        fields.setdefault(key, list(map(_text, numbers)))

    is_stated = info["driver"] != "ESRI Shapefile" or any(file.with_suffix(end).exists() for end in (".cpg", ".CPG"))
    notes = []
    if not (is_stated or encoding) and not all("".join([name, *cells]).isascii() for name, cells in fields.items()):
        notes.append(f"if the names from {file.name} look wrong, put their encoding, such as GBK, in {file.stem}.cpg")
    return Layer(shapes, pyproj.CRS(about["crs"]) if about["crs"] else None, fields, notes)


def _placemarks(path: Path, folders: dict[str, Layer]) -> Layer:
    """The polygons of all of a KML's folders, which GDAL gives as layers."""
    shapes = np.concatenate([layer.shapes for layer in folders.values()])
    names = dict.fromkeys(name for layer in folders.values() for name in layer.fields if name not in KML_DISPLAY)
    fields = {
        name: np.array(
            [c for layer in folders.values() for c in layer.fields.get(name, [""] * len(layer.shapes))], object
        )
        for name in names
    }
    kept, notes = shapely.get_dimensions(shapes) == 2, []
    if len(used := [name for name, layer in folders.items() if (shapely.get_dimensions(layer.shapes) == 2).any()]) > 1:
        notes.append(f"the plots are from all folders of {path} ({some(used)}); --plot-layer chooses one")
    if not kept.all():
        others = [name or "unnamed" for name in fields["Name"][~kept]]
        notes.append(f"placemarks of {path} that are not polygons are left out: {some(others)}")
    filled = {name: cells[kept].tolist() for name, cells in fields.items() if any(cells[kept])}
    return Layer(shapes[kept], pyproj.CRS("EPSG:4326"), filled, notes)


def _text(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return json.dumps(value.tolist(), ensure_ascii=False)
    if isinstance(value, bytes):
        return value.hex()
    if value is None or value != value:  # an empty number is NaN
        return ""
    return str(int(value) if isinstance(value, np.floating) and value.is_integer() else value).strip()
