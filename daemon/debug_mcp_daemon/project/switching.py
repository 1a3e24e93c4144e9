"""The one setting that debug-mcp changes for the user."""

from debug_mcp_common.errors import BadInput, Refused
from debug_mcp_common.files import write_atomically
from debug_mcp_common.textfiles import decode, read_bytes
from debug_mcp_common.wire import MEGABYTE
from debug_mcp_daemon.project.settings import MODES
from debug_mcp_registry.paths import user_settings_file


def write_mode(mode: str) -> None:
    """Set `mode` in the user's settings, and leave the rest of the file as it is."""
    import tomlkit  # kept off the host's start-up path

    if mode not in MODES:
        raise BadInput(f"The mode must be one of {', '.join(MODES)}.")
    path = user_settings_file()
    text, encoding = decode(read_bytes(path, MEGABYTE) or b"", path)
    try:
        document = tomlkit.parse(text)
        document["mode"] = mode
        write_atomically(path, encoding.encode(document.as_string()))
    except (ValueError, OSError) as error:
        raise Refused(f"Cannot change {path}: {error}.") from None
