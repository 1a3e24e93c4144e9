"""The host's log file."""

import logging
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path

from debug_mcp_common.wire import MEGABYTE
from debug_mcp_daemon.safety.secrets import mask_lines
from debug_mcp_registry.addresses import log_file
from debug_mcp_registry.paths import make_private_dir

FORMAT = "%(asctime)s %(process)d %(levelname)s %(message)s"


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


class MaskingFormatter(logging.Formatter):
    """Logs get pasted into bug reports, so they are masked whatever the settings say."""

    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(mask_lines(super().format(record).split("\n")))


def start_logging(name: str, *, stderr_format: str | None = None) -> None:
    file = LogFile(
        log_file(name),
        maxBytes=MEGABYTE,
        backupCount=2,
        encoding="utf-8",
        errors="backslashreplace",
        delay=True,
    )
    file.setFormatter(MaskingFormatter(FORMAT))
    handlers: list[logging.Handler] = [file]
    if stderr_format:
        handlers.append(logging.StreamHandler())
        handlers[-1].setFormatter(MaskingFormatter(stderr_format))
    logging.basicConfig(handlers=handlers)
    logging.getLogger("debug_mcp_daemon").setLevel(logging.INFO)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # a full disk loses log lines, and nothing else
