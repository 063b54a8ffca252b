"""The real runner loop under its supervisor, with work that fails in the way that a photo's name says."""

import asyncio
import sys
from unittest.mock import Mock

import pytest

from ricecount.service import supervisor
from ricecount.service.work import CountRequest

pytestmark = pytest.mark.slow

FAULTY_RUNNER = """
import os, sys, threading, time
from pathlib import Path
from ricecount.service import runner

def answer(counter, request):
    print("a library's chatter")
    if request.name == "deadlock" and not (once := Path(sys.argv[1])).exists():
        once.touch()
        threading.Event().wait()
    while request.name == "endless":
        pass
    if request.name == "crash":
        os._exit(1)
    if request.name == "bug":
        raise KeyError
    time.sleep(0.2)
    return runner.Answer(200, "")

runner.answer, runner.Counter.open, runner.Bundle.open = answer, lambda *_: None, lambda _: None
runner.main("cpu_runner")
"""


@pytest.mark.parametrize(
    ("name", "status", "replaced"), [("deadlock", 200, 1), ("endless", 503, 1), ("crash", 503, 3), ("bug", 500, 0)]
)
def test_a_fault_costs_no_other_photo(tmp_path, monkeypatch, name, status, replaced):
    metrics = Mock()

    async def count():
        keeper = supervisor.Supervisor([sys.executable, "-c", FAULTY_RUNNER, str(tmp_path / "hung")], 2, metrics)
        try:
            await keeper.count(CountRequest("first", b""))
            with monkeypatch.context() as patch:
                patch.setattr(supervisor, "PHOTO_SECONDS", 2.5 if name == "endless" else 60)
                answers = await asyncio.gather(*(keeper.count(CountRequest(each, b"")) for each in (name, "beside")))
            return [answer.status for answer in (*answers, await keeper.count(CountRequest("after", b"")))]
        finally:
            keeper.stop()

    assert asyncio.run(count()) == [status, 200, 200]
    assert metrics.replaced.inc.call_count == replaced
