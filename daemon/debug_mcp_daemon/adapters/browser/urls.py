"""The addresses that a page may have."""

from pathlib import Path
from urllib.parse import urlsplit

from debug_mcp_common.errors import BadInput

MAX_URL_CHARS = 8000


def checked_url(text: str) -> str:
    """`localhost:5173` means http, as in an address bar."""
    url = text if "://" in text else f"http://{text}"
    try:
        parts = urlsplit(url)
        is_served = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        is_file = parts.scheme == "file" and parts.netloc in ("", "localhost")
        if (is_served or is_file) and url.isprintable() and len(url) <= MAX_URL_CHARS:
            return url
    except ValueError:
        pass
    raise BadInput(f"{text[:80]!r} is not an http, https or file URL.")


def file_of(url: str) -> Path | None:
    if (parts := urlsplit(url)).scheme != "file":
        return None
    from urllib.request import url2pathname  # slow to import

    return Path(url2pathname(parts.path))
