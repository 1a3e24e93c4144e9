"""Writing a file so that a reader sees all of the old content or all of the new."""

import os
import stat
import tempfile
from pathlib import Path


def write_atomically(path: Path, content: bytes, new_mode: int = 0o600) -> None:
    """Replace the file behind `path`, keeping its mode and any symlink that leads to it."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else new_mode
    descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        draft.chmod(mode)
        draft.replace(target)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
