import json
import math
import shutil
import time

import httpx
import numpy as np
import pytest
from conftest import ROOT, run
from PIL import Image, ImageFilter
from playwright.sync_api import expect
from servers import free_port, serving, wait_for

from ricecount.datasets.simulate import simulate
from ricecount.images.photo import encode_jpeg

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("promtool"), reason="needs Prometheus on the PATH")]

PANELS = json.loads((ROOT / "monitoring/dashboards/ricecount.json").read_text())["panels"]


def test_the_rules_pass_their_tests():
    assert "SUCCESS" in run("promtool", "test", "rules", ROOT / "monitoring/rules.test.yml").stdout
    run("promtool", "check", "config", "--syntax-only", ROOT / "monitoring/prometheus.yml")


def test_prometheus_fills_every_panel_and_only_bad_photos_fire_the_drift_alert(tmp_path, page):
    photos = [simulate(400, 400, 56, seed)[0] for seed in range(45)]
    for number, pixels in enumerate(photos[:20]):
        (tmp_path / f"{number}.jpg").write_bytes(encode_jpeg(pixels))
    run("ricecount", "baseline", ".", cwd=tmp_path)
    address = f"http://127.0.0.1:{(port := free_port())}"
    command = ("ricecount", "monitor", "--baseline", "baseline.json", "--prometheus-port", port)

    def query(expression):
        answer = httpx.get(f"{address}/api/v1/query", params={"query": expression}, trust_env=False)
        return [row for row in answer.json()["data"]["result"] if math.isfinite(float(row["value"][1]))]

    def send(pictures, total):
        for pixels in pictures:
            service.post("/count", files={"image": encode_jpeg(pixels)}).raise_for_status()
        service.post("/count", files={"image": b"not a photo"})
        wait_for(lambda: query(f"ricecount_photos_total == {total}"))

    with serving(*command, cwd=tmp_path, RICECOUNT_TOKEN="s3cret") as service:
        service.headers["Authorization"] = "Bearer s3cret"
        wait_for(lambda: query("ricecount_photos_total == 0"))
        send(photos[20:21], 1)
        assert all(query(target["expr"]) for panel in PANELS[:2] for target in panel["targets"]), "one photo shows"
        send(photos[21:], 25)
        time.sleep(6)  # the rules run every 5 s
        assert query("ricecount:unusual_photos:share15m")
        assert not query('ALERTS{alertname="RicecountDrift"}')

        send([np.asarray(Image.fromarray(p // 3).filter(ImageFilter.GaussianBlur(2))) for p in photos[20:]], 50)
        firing = wait_for(lambda: query('ALERTS{alertname="RicecountDrift", alertstate="firing"}'))
        assert {"brightness", "sharpness"} <= {row["metric"]["signal"] for row in firing}
        assert [target["expr"] for panel in PANELS for target in panel["targets"] if not query(target["expr"])] == []

        page.goto(f"{address}/user/dashboard.html")
        expect(page.locator("#alerts")).to_contain_text("RicecountDrift")
        expect(page.locator("section h2")).to_have_text([panel["title"] for panel in PANELS])
        expect(page.locator("section").first).to_contain_text("p95 /count")
        page.screenshot(path=tmp_path / "dashboard.png", full_page=True)
    with pytest.raises(httpx.TransportError):
        query("up")
