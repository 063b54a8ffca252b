import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import run
from servers import serving

from ricecount.images.photo import encode_jpeg

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def service():
    with serving("ricecount", "serve", "--model", "wheat", "--device", "cpu") as client:
        yield client


def test_uploads_get_the_object_that_python_gives_also_under_load(service, counter, paddy):
    jpeg = encode_jpeg(paddy[0])
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda _: service.post("/count", files={"image": ("田 1.jpg", jpeg)}).json(), range(6)))
    assert answers == [counter.count(jpeg).to_dict() | {"file": "田 1.jpg"}] * 6
    tuned = service.post("/count", files={"image": ("a", jpeg)}, data={"scale": "0.8", "min_score": "0.5"})
    assert tuned.json() == counter.count(jpeg, 0.8, 0.5).to_dict() | {"file": "a"}
    assert f'ricecount_count_seconds_count{{model="{counter.model}"}} 7' in service.get("/metrics").text


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"files": {"image": ("a.jpg", b"hello")}}, "not a JPEG"),
        ({"files": {"photo": ("a.jpg", b"hello")}}, "field `image`"),
        ({"data": {"image": "a.jpg"}}, "as a file"),
        ({"json": {"image": "a.jpg"}}, "as a file"),
        ({"files": {"image": ("a.jpg", b"x")}, "data": {"min_score": "high"}}, "must be a number"),
    ],
)
def test_bad_input_gets_its_cause(service, request_, cause):
    answer = service.post("/count", **request_)
    assert answer.status_code == 422
    assert cause in answer.json()["error"]


def test_an_oversized_upload_is_refused_before_it_is_sent(service):
    with socket.create_connection(("127.0.0.1", service.base_url.port), timeout=20) as connection:
        headers = "Host: a\r\nContent-Type: multipart/form-data; boundary=b\r\nContent-Length: 900000000"
        connection.sendall(f"POST /count HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        assert connection.recv(12).endswith(b"413")


def test_the_index_is_ours_and_loads_nothing(service, counter):
    page = service.get("/")
    assert page.headers["content-type"].startswith("text/plain")
    assert counter.model in page.text


def test_a_port_in_use_is_a_clear_error(service):
    done = run("ricecount", "serve", "--model", "wheat", "--port", service.base_url.port, status=1)
    assert "cannot listen on port" in done.stderr
