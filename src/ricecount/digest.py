"""A short name for any content."""

import hashlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


@cache
def code_digest(*patterns: str) -> str:
    """Of the package's files that match. A checkout with Windows line endings gives the same."""
    files = sorted({path for pattern in patterns for path in PACKAGE.glob(pattern)}, key=Path.as_posix)
    return digest_of(b"".join(path.read_bytes().replace(b"\r\n", b"\n") for path in files))
