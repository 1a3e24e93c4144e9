"""Installs the makers' release of js-debug, which no package registry carries."""

import hashlib
import io
import shutil
import tarfile
import tempfile
import urllib.request
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path

from debug_mcp_common.errors import BadInput, Refused
from debug_mcp_registry.paths import adapters_dir, make_private_dir

VERSION = "1.112.0"
URL = (
    "https://github.com/microsoft/vscode-js-debug/releases/download/"
    f"v{VERSION}/js-debug-dap-v{VERSION}.tar.gz"
)
SHA256 = "31eb1bd9792f62c32f7c22b66ce612e2e54a7664201a2d80bdb49cc4bf4ca925"
ENTRY = "js-debug/src/dapDebugServer.js"
MAX_BYTES = 64 << 20

# Takes the bytes so far, and the total if it is known.
Progress = Callable[[int, int | None], None]


def folder() -> Path:
    return adapters_dir() / "js-debug"


def install(url: str, sha256: str, report: Progress) -> Path:
    """Gives the server's script. What was installed before stays until the new copy is whole."""
    archive = _download(url, report)
    if (digest := hashlib.sha256(archive).hexdigest()) != sha256.lower():
        raise BadInput(f"{url} has sha256 {digest}, not {sha256}. Nothing was installed.")
    with tempfile.TemporaryDirectory(dir=make_private_dir(adapters_dir())) as scratch:
        unpacked = Path(scratch, "new")
        try:
            with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
                tar.extractall(unpacked, filter="data")
        except (tarfile.TarError, EOFError) as error:
            raise BadInput(f"{url} cannot be unpacked: {error}.") from None
        if not (unpacked / ENTRY).is_file():
            raise BadInput(f"{url} does not hold {ENTRY}. Nothing was installed.")
        # Or a package.json further up, with "type": "module", would change how Node reads it.
        (unpacked / "package.json").write_text('{"type": "commonjs"}\n')
        shutil.rmtree(folder(), ignore_errors=True)
        unpacked.rename(folder())
    return folder() / ENTRY


def _download(url: str, report: Progress) -> bytearray:
    archive = bytearray()
    try:
        with urllib.request.urlopen(url, timeout=30) as response:
            length = response.headers.get("Content-Length", "")
            while len(archive) <= MAX_BYTES and (piece := response.read(1 << 16)):
                archive += piece
                report(len(archive), int(length) if length.isdecimal() else None)
    except (OSError, ValueError, HTTPException) as error:
        raise Refused(
            f"Cannot download {url}: {getattr(error, 'reason', error)}. "
            "Give a mirror, or a file: URL, with --url."
        ) from None
    if len(archive) > MAX_BYTES:
        raise BadInput(f"{url} is over the {MAX_BYTES >> 20} MB limit.")
    return archive
