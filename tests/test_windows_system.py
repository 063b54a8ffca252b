"""What Windows does differently, played on any system. The workflow runs .github/smoke.py on the real one."""

import asyncio
import sys
from pathlib import Path, PureWindowsPath

import uvicorn
from conftest import run

from ricecount.images import find
from ricecount.service.connections import configure_uvicorn


def test_photos_on_two_drives_get_names_that_stay_apart(monkeypatch):
    monkeypatch.setattr(find, "place_of", PureWindowsPath)
    photos = [Path(r"C:\flight\a.jpg"), Path(r"D:\flight\a.jpg"), Path(r"\\nas\rice\a.jpg")]
    names = [name.as_posix() for name in find.short_names(photos).values()]
    assert names == ["C/flight/a.jpg", "D/flight/a.jpg", "nas/rice/a.jpg"]


def test_scripts_are_served_as_scripts_whatever_the_registry_says():
    program = """
import mimetypes
mimetypes.add_type("text/plain", ".js")
from starlette.testclient import TestClient
from ricecount.service.routes import app
print(TestClient(app).get("/portal/app.js").headers["content-type"])
"""
    assert run(sys.executable, "-c", program).stdout.startswith("text/javascript")


def test_the_server_gets_a_loop_that_can_listen_on_an_inherited_socket(monkeypatch):
    for table in ("HTTP_PROTOCOLS", "LOOP_FACTORIES"):
        monkeypatch.setattr(uvicorn.config, table, dict(getattr(uvicorn.config, table)))
    configure_uvicorn(20)
    config = uvicorn.Config("unused:app", loop="asyncio", log_config=None)  # as BentoML makes it there
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        loop = config.get_loop_factory()
    assert loop is asyncio.SelectorEventLoop
