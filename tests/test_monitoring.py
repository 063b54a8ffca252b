"""`ricecount monitor` as an operator sees it: a real service and Prometheus, and the dashboard in Chromium."""

import json
import re
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import numpy as np
import psutil
import pytest
from conftest import ROOT, run
from PIL import Image, ImageFilter
from playwright.sync_api import expect
from servers import FORM_END, FORM_START, MULTIPART, descendants, free_port, serving, wait_for

from ricecount.datasets.simulate import simulate
from ricecount.images.photo import encode_jpeg
from ricecount.service.stopping import is_running

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("promtool"), reason="needs Prometheus on the PATH")]

PANELS = json.loads((ROOT / "monitoring/dashboards/ricecount.json").read_text())["panels"]
PERIODS = (300, 900, 3600, 86400, 604800)


@pytest.fixture
def monitor(tmp_path, page):
    """Starts the command, always on the same ports and history, and opens its dashboard."""
    port, prometheus_port = free_port(), free_port()
    expect.set_options(timeout=60_000)

    @contextmanager
    def start(*options):
        command = ("ricecount", "monitor", "--model", "wheat", "--prometheus-port", prometheus_port, *options)
        with serving(
            *command, cwd=tmp_path, port=port, RICECOUNT_TOKEN="s3cret", RICECOUNT_RUNNER_TIMEOUT="6"
        ) as service:
            service.headers["Authorization"] = "Bearer s3cret"
            page.goto(f"http://127.0.0.1:{prometheus_port}/user/dashboard.html")
            yield service

    return start


def total(page, name):
    return page.locator("#totals div", has_text=name).locator("dd")


def panel(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title))


def choose(page, seconds):
    page.get_by_label("Period").select_option(str(seconds))
    expect(page.locator("main")).to_have_attribute("data-seconds", str(seconds))


def stop(service, how):
    family = psutil.Process(service.process.pid).children(recursive=True)
    service.process.send_signal(how)
    wait_for(lambda: not any(is_running(member.pid) for member in family), 40)
    assert len(family) >= 4, "a worker, its runner, Prometheus and its tether"


def send_slowly(service, jpeg, pause):
    """So that the latency is known, and is not this machine's."""

    def body():
        yield FORM_START + jpeg
        time.sleep(pause)
        yield b'\r\n--b\r\nContent-Disposition: form-data; name="scale"\r\n\r\n1' + FORM_END

    return service.post("/count", content=body(), headers=MULTIPART)


def test_the_rules_pass_their_tests():
    assert "SUCCESS" in run("promtool", "test", "rules", ROOT / "monitoring/rules.test.yml").stdout
    run("promtool", "check", "config", "--syntax-only", ROOT / "monitoring/prometheus.yml")


def test_every_period_agrees_with_a_burst_through_a_frozen_runner_and_a_restart(monitor, page, tile):
    jpeg, alerts = encode_jpeg(tile), page.locator("#alerts")
    with monitor() as service, ThreadPoolExecutor(5) as pool:
        (prometheus,) = (each for each in descendants(service, "--log.level=warn") if each.name() == "prometheus")
        prometheus.suspend()  # so that no scrape sees the burst under way
        try:
            pauses = [0.2] * 38 + [0.7] * 6 + [2.2]
            answers = list(pool.map(lambda pause: send_slowly(service, jpeg, pause).raise_for_status(), pauses))
            assert {service.post("/count", files={"image": b"junk"}).status_code for _ in range(9)} == {415}
        finally:
            prometheus.resume()
        seconds = [answer.elapsed.total_seconds() for answer in answers]
        expect(total(page, "Requests")).to_have_text("54")
        expect(alerts).to_contain_text("Over a tenth of the last minute's photos failed")
        for period in PERIODS[::-1]:
            choose(page, period)
            shown = [total(page, name).inner_text() for name in ("Requests", "Photos", "Errors", "Panicles")]
            assert shown == ["54", "45", "9", f"{45 * answers[0].json()['count']:,}"]
            for share in (50, 95, 99):
                number, unit = total(page, f"p{share}").inner_text().split()
                true = np.percentile(seconds, share, method="inverted_cdf")
                assert float(number) / {"s": 1, "ms": 1000}[unit] == pytest.approx(true, rel=1 / 3)  # one bucket
            requests = panel(page, "Requests, by status")
            expect(requests.locator(".value")).to_have_text(["200: 45", "415: 9"])
            tips = requests.locator(".step").evaluate_all("steps => steps.map(step => step.dataset.tip).join()")
            assert sum(map(int, re.findall(r"\n\d{3}: (\d+)", tips))) == 54
        choose(page, 86400)
        panel(page, "Errors, by cause").locator(".step").last.hover()
        expect(page.get_by_role("tooltip")).to_contain_text("not_an_image: 9")
        expect(panel(page, "outside the baseline")).to_contain_text("No baseline")

        descendants(service, "cpu_runner")[0].suspend()
        waiting = pool.submit(send_slowly, service, jpeg, 0)
        expect(alerts).to_contain_text("A runner hung or died")
        assert waiting.result().json() == answers[0].json()
        # The last request comes just before the terminal is closed.
        send_slowly(service, jpeg, 0).raise_for_status()
        stop(service, signal.SIGHUP)
        expect(alerts).to_contain_text("Prometheus does not answer")

    with monitor() as service:
        send_slowly(service, jpeg, 0).raise_for_status()
        expect(total(page, "Photos")).to_have_text("48")
        assert [total(page, name).inner_text() for name in ("Requests", "Errors", "Runners")] == ["57", "9", "1"]
        expect(alerts).not_to_contain_text("does not answer", timeout=10_000)

        # Twenty minutes on, the short periods are empty and the long ones have lost nothing.
        later = {"data": {"result": [time.time() + 1200, ""]}}
        page.route(re.compile(r"query=time%28%29"), lambda route: route.fulfill(json=later))
        for period, photos in ((900, "0"), (3600, "48")):
            choose(page, period)
            assert total(page, "Photos").inner_text() == photos
            assert panel(page, "Errors, by cause").locator(".value").count() == (photos != "0")
        stop(service, signal.SIGKILL)


def test_every_panel_fills_and_only_bad_photos_fire_the_drift_alert(monitor, page, tmp_path):
    photos = [simulate(400, 400, 56, seed)[0] for seed in range(45)]
    for number, pixels in enumerate(photos[:20]):
        (tmp_path / f"{number}.jpg").write_bytes(encode_jpeg(pixels))
    run("ricecount", "baseline", ".", "--model", "wheat", "--scale", 1, cwd=tmp_path)

    def send(pictures, so_far):
        for pixels in pictures:
            send_slowly(service, encode_jpeg(pixels), 0).raise_for_status()
        service.post("/count", files={"image": b"not a photo"})
        expect(total(page, "Photos")).to_have_text(str(so_far))

    with monitor("--baseline", "baseline.json") as service:
        expect(panel(page, "outside the baseline")).to_contain_text("Nothing in this period")
        send(photos[20:], 25)
        expect(page.locator("#alerts")).to_have_text("No alerts")

        send([np.asarray(Image.fromarray(p // 3).filter(ImageFilter.GaussianBlur(2))) for p in photos[20:]], 50)
        for signal_name in ("brightness", "sharpness"):
            expect(page.locator("#alerts")).to_contain_text(f"The {signal_name} of many photos")
        charts = [each for each in PANELS if each["type"] == "timeseries"]
        expect(page.locator("section h2")).to_have_text([chart["title"] for chart in charts])
        for chart in charts:
            assert panel(page, chart["title"]).locator(".value").count() >= len(chart["targets"]), chart["title"]
        foreign = {"headers": {"Origin": "https://example.org"}, "trust_env": False}
        answer = httpx.get(httpx.URL(page.url).join("/api/v1/alerts"), **foreign).raise_for_status()
        assert "access-control-allow-origin" not in answer.headers
    with pytest.raises(httpx.TransportError):
        httpx.get(page.url, trust_env=False)
