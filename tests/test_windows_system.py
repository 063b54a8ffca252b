"""What Windows does differently, played on any system. The workflow runs .github/smoke.py on the real one."""

from pathlib import Path, PureWindowsPath

from ricecount.images import find


def test_photos_on_two_drives_get_names_that_stay_apart(monkeypatch):
    monkeypatch.setattr(find, "_place", PureWindowsPath)
    photos = [Path(r"C:\flight\a.jpg"), Path(r"D:\flight\a.jpg"), Path(r"\\nas\rice\a.jpg")]
    names = [name.as_posix() for name in find.short_names(photos).values()]
    assert names == ["C/flight/a.jpg", "D/flight/a.jpg", "nas/rice/a.jpg"]
