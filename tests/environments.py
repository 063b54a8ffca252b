"""Clean environments, installed as a user would, in which Python notes every host and reaches only loopback."""

import sys
import sysconfig
from pathlib import Path

from conftest import ROOT, run

LOOPBACK = {"127.0.0.1", "::1", "localhost"}
WATCHER = f"""
import socket, sys

def note(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.bind") and arguments[0].family != socket.AF_UNIX:
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    with open(sys.prefix + "/hosts", "a") as hosts:
        print(host, file=hosts)
    if host not in {LOOPBACK}:
        raise OSError("beyond loopback")

sys.addaudithook(note)
"""
GIT = ("git", "-c", "user.name=Test", "-c", "user.email=test@example.org")


class Environment:
    def __init__(self, folder: Path, requirement, *pip_options, borrowed=()):
        """`borrowed` are patterns of packages to link from the tests' own environment."""
        self.folder, self.bin = folder, folder / "bin"
        run(sys.executable, "-m", "venv", folder)
        (self.packages,) = folder.glob("lib/*/site-packages")
        for package in (path for pattern in borrowed for path in Path(sysconfig.get_path("purelib")).glob(pattern)):
            (self.packages / package.name).symlink_to(package)
        run(self.bin / "pip", "install", "--constraint", ROOT / "constraints.txt", *pip_options, requirement)
        (self.packages / "watcher.py").write_text(WATCHER)
        (self.packages / "watcher.pth").write_text("import watcher\n")
        (folder / "hosts").touch()

    def hosts(self):
        return set((self.folder / "hosts").read_text().splitlines())


def git_url(folder: Path) -> str:
    """Of a repository that holds the working tree, with its uncommitted changes."""
    run("git", "init", "--bare", folder)
    for command in (("add", "--all"), ("commit", "--message", "Snapshot")):
        run(*GIT, "--git-dir", folder, "--work-tree", ROOT, *command, cwd=ROOT)
    return f"git+file://localhost{folder}"  # an older pip wants a host
