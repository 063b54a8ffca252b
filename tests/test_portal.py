import csv
import io
import zipfile

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from servers import serving

from ricecount.counting.flags import MEANINGS
from ricecount.datasets.importing import Choices, import_source
from ricecount.images.origin import origin_of
from ricecount.images.photo import Photo
from ricecount.labels.folder import find_labelled

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def address():
    with serving("ricecount", "serve", RICECOUNT_TOKEN="s3cret") as service:
        yield str(service.base_url)


@pytest.fixture
def portal(page, address):
    expect.set_options(timeout=30_000)
    page.goto(address)
    page.get_by_label("token").fill("s3cret")
    page.get_by_role("button", name="Continue").click()
    expect(page.locator("#model")).to_contain_text("rice")
    return page


def download(page, button, folder):
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def on_screen(page, x, y, width=500, height=380):
    """Where a pixel of the fitted photo is."""
    area = page.locator("canvas").bounding_box()
    zoom = min(area["width"] / width, area["height"] / height)
    return area["x"] + area["width"] / 2 + (x - width / 2) * zoom, area["y"] + area["height"] / 2 + (
        y - height / 2
    ) * zoom


def drag(page, tool, box):
    page.get_by_role("button", name=tool, exact=True).click()
    page.mouse.move(*on_screen(page, *box[:2]))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *box[2:]), steps=3)
    page.mouse.up()


def test_photos_are_counted_and_downloaded(portal, flight, counter, tmp_path):
    Image.open(flight / "a.jpg").save(flight / "<img src=x>.tif")
    (flight / "broken.jpg").write_text("broken")
    photos = [flight / name for name in ("a.jpg", "田 1/a.JPG", "=1+1.jpeg", "<img src=x>.tif")]
    portal.set_input_files("#files", [*photos, flight / "broken.jpg"])
    expect(portal.locator("#summary")).to_have_text("4 of 5 counted, 1 failed")
    expect(portal.locator(".name").nth(3)).to_have_text("<img src=x>.tif")

    with download(portal, "CSV", tmp_path).open(encoding="utf-8-sig") as file:
        *rows, failed = csv.DictReader(file)
    assert [int(row["count"]) for row in rows] == [counter.count(photo).count for photo in photos]
    assert (rows[2]["file"], failed["count"]) == ("'=1+1.jpeg", "")
    assert "not a JPEG" in failed["error"]
    with zipfile.ZipFile(download(portal, "Overlays", tmp_path)) as overlays:
        assert [Image.open(overlays.open(name)).size for name in set(overlays.namelist())] == [(1000, 760)] * 4


def test_corrections_survive_a_reload_and_import_as_labels(portal, flight, counter, tmp_path):
    found = counter.count(flight / "a.jpg").detections
    portal.set_input_files("#files", flight / "a.jpg")
    expect(portal.locator("canvas")).to_have_attribute("aria-busy", "false")
    drag(portal, "Draw", (100, 100, 130, 140))
    expect(portal.locator("#notice")).to_contain_text("Choose a region first")
    drag(portal, "Region", (40, 30, 440, 350))
    expect(portal.get_by_role("button", name="Labelled set")).to_be_disabled()

    inside = found.shifted(-40, -30).clipped(400, 320, 0.25)
    portal.get_by_role("button", name="Delete").click()
    for _ in range(2):
        portal.mouse.click(*on_screen(portal, *(inside.centres[0] + (40, 30)).tolist()))
        expect(portal.locator("#count")).to_contain_text(f"{len(found) - 1} panicles")
        if not _:
            portal.get_by_role("button", name="Undo").click()
    drag(portal, "Draw", (100, 100, 130, 140))
    drag(portal, "Draw", (200, 100, 230, 140))
    portal.reload()
    expect(portal.locator("#count")).to_have_text(f"{len(found) + 1} panicles (model: {len(found)})")

    done = import_source(download(portal, "Labelled set", tmp_path), tmp_path / "data", Choices())
    assert (done.photos, done.boxes, done.prelabelled) == (1, len(inside) + 1, 0)
    photo, labels = find_labelled(tmp_path / "data")[0].open()
    origin, whole = origin_of(photo), origin_of(Photo.open(flight / "a.jpg"))
    assert (origin.picture, origin.box) == (whole.picture, pytest.approx((40, 30, 440, 350), abs=1))
    np.testing.assert_allclose(labels.boxes[-2], (60, 70, 90, 110), atol=1)
    assert np.abs(photo.pixels().astype(int) - np.asarray(Image.open(flight / "a.jpg"))[30:350, 40:440]).mean() < 2


def test_a_plot_outline_and_its_area_give_the_count_and_density_of_the_service(portal, flight, counter, tmp_path):
    photos = [flight / "a.jpg", flight / "=1+1.jpeg"]
    portal.set_input_files("#files", photos)
    expect(portal.locator("#summary")).to_have_text("2 of 2 counted")
    expect(portal.locator("canvas")).to_have_attribute("aria-busy", "false")
    portal.get_by_role("button", name="Plot", exact=True).click()
    portal.get_by_role("button", name="Centre").click()
    expect(portal.locator("#count")).to_contain_text(f"{counter.count(photos[0], region='centre').count} panicles in")

    portal.get_by_role("button", name="Whole photo").click()
    for corner in [(-5, 20), (430, 60), (380, 340), (450, 10), (60, 370)]:
        portal.mouse.click(*on_screen(portal, *corner))
    expect(portal.locator("#notice")).to_contain_text("corners in order")
    portal.get_by_label("Area").fill("0,5")
    portal.get_by_role("button", name="Use for all").click()
    expect(portal.locator(".state").nth(1)).to_contain_text("per m²")
    portal.reload()
    with download(portal, "CSV", tmp_path).open(encoding="utf-8-sig") as file:
        for row, photo in zip(csv.DictReader(file), photos, strict=True):
            expected = counter.count(photo, region=row["region"], area_m2=0.5)
            assert (int(row["count"]), float(row["per_m2"])) == (expected.count, expected.per_m2)
            assert (len(expected.region), expected.count < int(row["model_count"])) == (4, True)


def test_flags_show_and_dots_give_way_to_boxes_for_correcting(portal, flight, tmp_path):
    def flagged(route):
        box = {"count": 1, "boxes": [[200, 140, 300, 240]], "scores": [0.9], "flags": ["blurred", "dark"]}
        route.fulfill(json={"file": "a.jpg", "width": 500, "height": 380, "scale": 1, "model": "m"} | box)

    def is_marked(x, y):
        left, top = on_screen(portal, x, y)
        shot = portal.screenshot(clip={"x": left - 2, "y": top - 2, "width": 4, "height": 4})
        return (np.asarray(Image.open(io.BytesIO(shot)).convert("RGB")) == (255, 0, 200)).all(axis=2).any()

    portal.route("**/count", flagged)
    portal.set_input_files("#files", flight / "a.jpg")
    expect(portal.locator("canvas")).to_have_attribute("aria-busy", "false")
    assert (is_marked(250, 190), is_marked(200, 190)) == (True, False)
    portal.get_by_role("button", name="Delete").click()
    assert (is_marked(250, 190), is_marked(200, 190)) == (False, True)
    portal.get_by_role("button", name="Move").click()
    expect(portal.get_by_label("Marks")).to_have_value("dots")
    portal.get_by_label("Marks").select_option("boxes")
    assert is_marked(200, 190)

    portal.reload()
    expect(portal.locator(".flags")).to_have_text(f"In doubt: {MEANINGS['blurred']}; {MEANINGS['dark']}")
    with download(portal, "CSV", tmp_path).open(encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file))["flags"] == "blurred dark"


def test_it_zooms_pans_and_fits_a_phone(portal, flight):
    portal.set_viewport_size({"width": 390, "height": 780})
    portal.set_input_files("#files", [flight / "a.jpg"] * 3)
    canvas = portal.locator("canvas")
    expect(canvas).to_have_attribute("aria-busy", "false")
    expect(portal.locator("#summary")).to_have_text("3 of 3 counted")
    assert portal.evaluate("document.documentElement.scrollWidth") == 390
    assert canvas.bounding_box()["height"] > 350

    fitted = canvas.screenshot()
    canvas.hover()
    portal.mouse.wheel(0, -400)
    drag(portal, "Move", (100, 100, 200, 200))
    assert canvas.screenshot() != fitted
    portal.get_by_role("button", name="Fit").click()
    assert canvas.screenshot() == fitted
