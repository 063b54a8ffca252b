import base64
import io
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from conftest import run
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families
from servers import FORM_END, FORM_START, MULTIPART, announce, descendants, serving, wait_for

from ricecount.counting.result import EXTRAS
from ricecount.images.photo import encode_jpeg
from ricecount.service.config import MAX_REQUESTS
from ricecount.service.stopping import is_running

pytestmark = pytest.mark.slow

SERVE = ("ricecount", "serve", "--device", "cpu")
WORKER = "_bentoml_impl.worker.service"


@pytest.fixture(scope="module")
def service():
    with serving(*SERVE, RICECOUNT_CLIENT_TIMEOUT="4", RICECOUNT_RUNNER_TIMEOUT="5") as client:
        yield client


@pytest.fixture(scope="module")
def frame(paddy):
    return {"image": ("田 1.jpg", encode_jpeg(paddy[0]))}


@pytest.fixture(scope="module")
def expected(frame, counter):
    return counter.count(frame["image"][1]).to_dict() | {"file": "田 1.jpg"}


def metric(service, name):
    families = text_string_to_metric_families(service.get("/metrics").text)
    return sum(sample.value for family in families for sample in family.samples if sample.name == name)


def test_uploads_get_the_object_that_python_gives_also_under_load(service, counter, frame, expected):
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda _: service.post("/count", files=frame).json(), range(6))) == [expected] * 6
    tuned = service.post("/count", files=frame, data={"scale": "0.8", "min_score": "0.5", "overlay": "true"}).json()
    assert Image.open(io.BytesIO(base64.b64decode(tuned.pop("overlay")))).size == (1700, 1590)
    assert tuned == counter.count(frame["image"][1], 0.8, 0.5).to_dict() | {"file": "田 1.jpg"}
    plot = {"region": "100,100 900,200 500,900", "gsd_mm": "2"}
    found = counter.count(frame["image"][1], **plot)
    answer = service.post("/count", files=frame, data=plot).json()
    assert (answer["count"], answer["area_m2"], answer["per_m2"]) == (found.count, 1.2, found.per_m2)


def test_a_batch_answers_in_order_and_a_bad_photo_stops_nothing(service, frame, expected):
    files = [("image", frame["image"]), ("image", ("b.jpg", b"")), ("image", frame["image"])]
    results = service.post("/count/batch", files=files).json()["results"]
    assert results == [expected, {"file": "b.jpg", "error": "the file is empty"}, expected]


def test_the_model_is_named_in_its_card_and_in_the_metrics(service, counter):
    served = service.get("/model").json()
    assert (served["model"], served["card"]["network"]) == (counter.model, "yolo-rice-lite")
    assert f'ricecount_model_info{{device="cpu",model="{counter.model}"}} 1' in service.get("/metrics").text


def test_bad_input_gets_its_status_and_cause(service, frame):
    huge = io.BytesIO()
    Image.new("1", (12_000, 11_000)).save(huge, "PNG")
    cases = [
        ({"files": {"image": ("a.jpg", b"hello")}}, 415, "not a JPEG"),
        ({"json": {"image": "a.jpg"}}, 415, "multipart"),
        ({"files": {"image": ("a.jpg", frame["image"][1][:9000])}}, 422, "truncated"),
        ({"files": {"photo": frame["image"]}}, 422, "photo: no such field"),
        ({"files": {"scale": (None, "1")}}, 422, "image: send a file"),
        ({"files": frame, "data": {"minscore": ""}}, 422, "minscore"),
        ({"files": frame, "data": {"scale": ["1", "2"]}}, 422, "scale: send this field once"),
        ({"files": frame, "params": {"min_score": "0.5"}}, 422, "not in the query string"),
        ({"files": {"image": (None, f"{service.base_url}/model")}}, 422, "never fetched"),
        ({"files": [("image", frame["image"])] * 2}, 422, "/count/batch"),
        ({"files": frame, "data": {"min_score": "high"}}, 422, "min_score"),
        ({"files": frame, "data": {"minscore": "0.5"}}, 422, "minscore"),
        ({"files": frame, "data": {"scale": "big"}}, 422, "the scale must be"),
        ({"files": frame, "data": {"region": "0,0,9000,9"}}, 422, "outside the picture"),
        ({"files": frame, "data": {"gsd_mm": "30"}}, 422, "too coarse"),
        ({"files": frame, "data": {"scale": "8"}}, 413, "120 megapixels"),
        ({"files": {"image": ("a.png", huge.getvalue())}}, 413, "120 megapixels"),
        ({"content": b"junk", "headers": MULTIPART}, 400, ""),
        ({"content": iter([FORM_START, *[bytes(2**20)] * 101]), "headers": MULTIPART}, 413, "100 MB"),
    ]
    for request, status, cause in cases:
        answer = service.post("/count", **request)
        assert (answer.status_code, cause in answer.json()["error"]) == (status, True), answer.text
    with announce(service, 900_000_000) as connection:
        assert connection.recv(12).endswith(b"413")


def test_beside_stalled_uploads_others_are_served_within_a_second_and_the_stalled_time_out(service, tile):
    photo = {"files": {"image": encode_jpeg(tile)}, "data": {"scale": "1"}}
    count = service.post("/count", **photo).json()["count"]
    with ExitStack() as slow_clients:
        stalled = [slow_clients.enter_context(announce(service, 10**6)) for _ in range(50)]
        for connection in stalled[::2]:
            connection.sendall(FORM_START + bytes(5000))
        half_headers = slow_clients.enter_context(socket.create_connection(("127.0.0.1", service.base_url.port), 30))
        half_headers.sendall(b"POST /count HTTP/1.1\r\nHo")
        wait_for(lambda: metric(service, "ricecount_uploads_arriving") == 50)
        assert metric(service, "ricecount_requests_in_flight") == 0
        for answer in (service.post("/count", **photo) for _ in range(3)):
            assert (answer.json()["count"], answer.elapsed.total_seconds() < 1) == (count, True)
        assert {connection.recv(12)[-3:] for connection in stalled} == {b"408"}
        assert half_headers.recv(1) == b""
    assert metric(service, "ricecount_uploads_arriving") == 0


def test_a_frozen_runner_fills_the_queue_is_not_ready_and_is_replaced(service, tile, counter):
    photo, replaced = {"image": encode_jpeg(tile)}, metric(service, "ricecount_runners_replaced_total")
    (runner,) = descendants(service, "cpu_runner")
    runner.suspend()
    with ThreadPoolExecutor(MAX_REQUESTS) as pool:
        answers = [pool.submit(service.post, "/count", files=photo) for _ in range(MAX_REQUESTS)]
        wait_for(lambda: metric(service, "ricecount_requests_in_flight") == MAX_REQUESTS)
        refused = service.post("/count", files=photo)
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        wait_for(lambda: service.get("/readyz").status_code == 503)
        assert service.get("/livez").is_success
        assert {answer.result().json()["count"] for answer in answers} == {counter.count(photo["image"]).count}
    assert service.get("/readyz").is_success
    assert (runner.is_running(), metric(service, "ricecount_runners_replaced_total")) == (False, replaced + 1)


def test_another_sites_page_is_refused(service, frame):
    for headers in ({"Host": "example.org"}, {"Origin": "https://example.org"}):
        answers = service.post("/count", files=frame, headers=headers), service.get("/model", headers=headers)
        assert [answer.status_code for answer in answers] == [403, 403]
    assert service.get("/model", headers={"Origin": str(service.base_url)}).is_success


def test_stray_paths_add_no_series(service):
    before = len(service.get("/metrics").text.splitlines())
    assert {service.get(f"/stray{number}").status_code for number in range(5)} == {404}
    assert len(service.get("/metrics").text.splitlines()) == before


def test_the_openapi_document_is_true(service, frame, tmp_path):
    import jsonschema_rs

    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    options = ("--checks", checks, "--max-examples", 15, "--seed", 1, "--phases", "coverage,fuzzing")
    run("schemathesis", "run", f"{service.base_url}/openapi.json", *options, cwd=tmp_path)
    # Random bytes are never a photo, so the answer to a real one is checked here.
    schema = service.get("/openapi.json").json() | {"$ref": "#/components/schemas/Counted"}
    answer = service.post("/count", files=frame, data={"overlay": "true", "picture": "true"}).json()
    jsonschema_rs.validate(schema, answer)
    assert answer.keys() | set(EXTRAS) == schema["components"]["schemas"]["Counted"]["properties"].keys()


def test_a_port_in_use_is_a_clear_error(service):
    assert "cannot listen on port" in run(*SERVE, "--port", service.base_url.port, status=1).stderr


def test_killed_workers_are_replaced_and_sigterm_finishes_the_requests_in_flight(frame, expected):
    with serving(*SERVE, "--workers", 2, RICECOUNT_TOKEN="s3cret") as service, ThreadPoolExecutor(8) as pool:
        assert {service.post("/count", files=frame).status_code, service.get("/metrics").status_code} == {401}
        service.headers.update({"Authorization": "Bearer s3cret", "Connection": "close"})
        wait_for(lambda: metric(service, "ricecount_requests_limit") == 2 * MAX_REQUESTS)

        answers = [pool.submit(service.post, "/count", files=frame) for _ in range(8)]
        wait_for(lambda: metric(service, "ricecount_requests_in_flight") or all(a.done() for a in answers))
        for runner in descendants(service, "cpu_runner"):
            runner.kill()
        assert [answer.result().json() for answer in answers] == [expected] * 8

        runners = descendants(service, "cpu_runner")
        for worker in descendants(service, WORKER):
            worker.kill()
        assert service.post("/count", files=frame).json() == expected
        assert metric(service, "ricecount_photos_total") == 9
        wait_for(lambda: metric(service, "ricecount_requests_limit") == 2 * MAX_REQUESTS)
        assert not any(is_running(runner.pid) for runner in runners)

        # Both are still uploading when the signal comes. One needs the runner after that, and one never ends.
        body, runners = FORM_START + frame["image"][1] + FORM_END, descendants(service, "cpu_runner")
        with announce(service, len(body)) as connection, announce(service, len(body)) as stalled:
            wait_for(lambda: metric(service, "ricecount_uploads_arriving") == 2)
            service.process.terminate()
            time.sleep(2)
            connection.sendall(body)
            assert f'"count": {expected["count"]}'.encode() in connection.makefile("rb").read()
            assert stalled.recv(12).endswith(b"408")
            assert service.process.wait(30) == 0
        assert not any(is_running(runner.pid) for runner in runners)


def test_listening_beyond_loopback_needs_a_token_or_an_opt_out(monkeypatch):
    from ricecount.errors import SettingError
    from ricecount.locate import find_bundle
    from ricecount.service import launch

    monkeypatch.setattr(launch, "check_port", lambda *_: pytest.fail("it was about to listen"))
    with pytest.raises(SettingError, match="RICECOUNT_TOKEN"):
        launch.launch(find_bundle("wheat"), "cpu", "0.0.0.0", 3000, 1, None, no_token=False)
