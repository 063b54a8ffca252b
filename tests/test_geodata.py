"""Plots and mosaics as GIS tools save them."""

import json
import shutil
import zipfile

import numpy as np
import pyogrio
import pyproj
import pytest
import rasterio
import shapely
from affine import Affine
from mosaics import UTM, placed, write_mosaic, write_plots
from PIL import Image

from ricecount.errors import FieldError
from ricecount.fields.mosaic_plots import MosaicPlots
from ricecount.fields.outlines import read_outlines
from ricecount.images.mosaic import Mosaic
from ricecount.images.windows import Window
from ricecount.trial.trial import Trial

BOXES = {"7": (0, 0, 200, 400), "8": (200, 0, 500, 400)}
LOCAL = 'LOCAL_CS["Local Coordinates (m)",LOCAL_DATUM["Local Datum",0],UNIT["metre",1]]'


def write_layer(path, fields, crs=UTM, **options):
    shapes = shapely.to_wkb([shapely.box(1, 2.2, 1.4, 3), shapely.box(1.4, 2.2, 2, 3)])
    columns = [np.array(values, object if isinstance(values[0], str) else None) for values in fields.values()]
    pyogrio.raw.write(path, shapes, columns, list(fields), geometry_type="Polygon", crs=crs, **options)
    return path


def assert_placed(plots, mosaic):
    outlines = read_outlines(plots, None, None)
    assert MosaicPlots(outlines, None).ids == list(BOXES)
    np.testing.assert_allclose(shapely.bounds(outlines.in_pixels(Mosaic.open(mosaic))), list(BOXES.values()), atol=0.1)


def test_kml_in_folders_with_pins_and_kmz_and_a_zipped_folder_give_the_same_plots(tmp_path, tile):
    mosaic, folders = write_mosaic(tmp_path / "field.tif", tile), ""
    (tmp_path / "trial/shapes").mkdir(parents=True)
    shapes = read_outlines(write_plots(tmp_path / "trial/shapes/a.shp", BOXES, crs="EPSG:4326"), None, None).shapes
    (tmp_path / "trial/shapes/._a.shp").write_bytes(b"\0")
    pin = "<Point><coordinates>117,32</coordinates></Point>"
    for name, shape in zip(BOXES, shapes, strict=True):
        ring = f"<coordinates>{' '.join(f'{x},{y},30' for x, y in shape.exterior.coords)}</coordinates>"
        polygon = f"<Polygon><outerBoundaryIs><LinearRing>{ring}</LinearRing></outerBoundaryIs></Polygon>"
        plot = f"<Placemark id='x{name}'><name>{name}</name><MultiGeometry>{pin}{polygon}</MultiGeometry></Placemark>"
        folders += f"<Folder><name>block {name}</name>{plot}<Placemark><name>gate</name>{pin}</Placemark></Folder>"
    (tmp_path / "a.kml").write_text(f"<kml xmlns='http://www.opengis.net/kml/2.2'><Document>{folders}</Document></kml>")
    with zipfile.ZipFile(tmp_path / "a.kmz", "w") as archive:
        archive.write(tmp_path / "a.kml", "doc.kml")
    shutil.make_archive(tmp_path / "a", "zip", tmp_path, "trial")
    for name in ("a.kml", "a.kmz", "a.zip"):
        assert_placed(tmp_path / name, mosaic)
    assert "not polygons are left out: gate, gate" in read_outlines(tmp_path / "a.kmz", None, None).notes[1]


@pytest.mark.parametrize("name", ["a.zip", "a.kmz", "a.kml", "a.gpkg", "a.shp", "a.geojson"])
def test_a_damaged_file_gets_a_plain_message(tmp_path, name):
    (tmp_path / name).write_text("plots")
    with pytest.raises(FieldError, match=r"damaged|not a readable zip"):
        read_outlines(tmp_path / name, None, None)


@pytest.mark.parametrize(
    ("name", "world"), [("field.tif", "field.tfw"), ("field.jpg", "field.jgw"), ("field.png", "field.pgw")]
)
def test_a_world_file_and_a_prj_place_a_picture(tmp_path, tile, counter, name, world):
    Image.fromarray(tile).save(mosaic := tmp_path / name)
    a, b, c, d, e, f = (placed(2) @ Affine.translation(0.5, 0.5))[:6]
    (tmp_path / world).write_text("\n".join(str(float(value)) for value in (a, d, b, e, c, f)))
    plots = write_plots(tmp_path / "a.gpkg", BOXES, crs="EPSG:4326")
    with pytest.raises(FieldError, match=r"put field\.prj beside it"):
        Trial(None).count(mosaic, counter, plots=plots)
    (tmp_path / "field.prj").write_text(pyproj.CRS(UTM).to_wkt("WKT1_ESRI"))
    assert_placed(plots, mosaic)
    rows = Trial(None).count(mosaic, counter, plots=plots, scale=1).plots
    assert [row["area_m2"] for row in rows] == pytest.approx([0.32, 0.48], rel=1e-3)


@pytest.mark.filterwarnings("ignore:'crs' was not provided", "ignore:Dataset has no geotransform")
@pytest.mark.parametrize(
    ("crs", "name", "its_crs"), [(LOCAL, "a.shp", LOCAL), (LOCAL, "a.geojson", None), (None, "a.shp", LOCAL)]
)
def test_mosaic_and_plots_may_share_a_local_grid(tmp_path, tile, counter, crs, name, its_crs):
    with rasterio.open(write_mosaic(tmp_path / "field.tif", tile, crs=None), "r+") as file:
        file.transform = Affine(0.002, 0, 1, 0, -0.002, 3)
        if crs:
            file.crs = crs
    given = {"plots": write_layer(tmp_path / name, {"plot": [7, 8]}, its_crs), "gsd_mm": None if crs else 2}
    summary = Trial(tmp_path / "out").count(tmp_path / "field.tif", counter, scale=1, **given)
    assert [row["area_m2"] for row in summary.plots] == [0.32, 0.48]
    assert (tmp_path / "out/maps/field.tif.gpkg").exists()


@pytest.mark.parametrize(("dtype", "nodata"), [("float32", np.nan), ("float32", -3.4e38), ("int16", -32768)])
def test_a_mosaic_saved_by_r_has_the_same_pixels_and_gaps(tmp_path, tile, dtype, nodata):
    pixels = tile.astype(dtype)
    pixels[:50] = nodata
    path = write_mosaic(tmp_path / "r.tif", pixels, nodata=nodata, descriptions=("lyr_1", "lyr_2", "lyr_3"))
    window = Window(0, 0, 530, 420)
    read, missing = Mosaic.open(path).read(window, 1)
    assert np.array_equal(read[50:], tile[50:])
    assert missing.sum() == missing[:50].size


def test_any_kind_of_attribute_becomes_text(tmp_path):
    kinds = {"list": [1, 2], "names": ["稻"], "object": {"a": 1}, "flag": True, "day": "2024-08-20", "time": "10:15:00"}
    rows = [{"plot": 1, "real": 101.0} | kinds, {"plot": "2A", "real": 0.1}]
    shape = shapely.geometry.mapping(shapely.box(0, 0, 1, 1))
    features = [{"type": "Feature", "id": 7 + n, "properties": row, "geometry": shape} for n, row in enumerate(rows)]
    (tmp_path / "a.json").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    assert read_outlines(tmp_path / "a.json", None, None).fields == {
        "plot": ["1", "2A"],
        "real": ["101", "0.1"],
        "list": ["[1, 2]", ""],
        "names": ['["稻"]', ""],
        "object": ['{ "a": 1 }', ""],
        "flag": ["1", ""],
        "day": ["2024-08-20", ""],
        "time": ["10:15:00", ""],
        "id": ["7", "8"],
    }


def test_a_shapefile_without_its_encoding_is_utf8_or_refused(tmp_path):
    names = ["南粳9108", "黄华占"]
    for encoding in ("UTF-8", "GBK"):
        path = write_layer(tmp_path / f"{encoding}.shp", {"name": names}, encoding=encoding)
        assert read_outlines(path, None, None).fields["name"] == names
        path.with_suffix(".cpg").unlink()
    assert read_outlines(tmp_path / "UTF-8.shp", None, None).fields["name"] == names
    with pytest.raises(FieldError, match=r"encoding is not stated.*\.cpg"):
        read_outlines(tmp_path / "GBK.shp", None, None)
