"""The host's log file."""

import logging
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path

from debug_mcp_registry.addresses import log_file
from debug_mcp_registry.paths import make_private_dir
from debug_mcp_registry.wire import MEGABYTE


class LogFile(RotatingFileHandler):
    """Open only while it writes, so that it survives being deleted."""

    def emit(self, record: logging.LogRecord) -> None:
        super().emit(record)
        try:
            if stream := self.stream:
                self.stream = None
                stream.close()
        except OSError:
            self.handleError(record)

    def _open(self) -> TextIOWrapper:
        make_private_dir(Path(self.baseFilename).parent)
        return super()._open()


def start_logging(name: str, *, also_to_stderr: bool = False) -> None:
    file = LogFile(
        log_file(name),
        maxBytes=MEGABYTE,
        backupCount=2,
        encoding="utf-8",
        errors="backslashreplace",
        delay=True,
    )
    logging.basicConfig(
        format="%(asctime)s %(process)d %(levelname)s %(message)s",
        handlers=[file, logging.StreamHandler()] if also_to_stderr else [file],
    )
    logging.getLogger("debug_mcp_daemon").setLevel(logging.INFO)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # a full disk loses log lines, and nothing else
