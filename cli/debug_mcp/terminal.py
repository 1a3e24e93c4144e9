"""Lines for a person: coloured in a terminal, and plain anywhere else."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Text, or text with a style. It is never read as markup.
Piece = str | tuple[str, str]


def show(*pieces: Piece) -> None:
    styled = [(piece, "") if isinstance(piece, str) else piece for piece in pieces]
    styled = [(_printable(text), style) for text, style in styled]
    if not sys.stdout.isatty():
        print("".join(text for text, _ in styled), flush=True)
        return
    from rich.console import Console  # a script that reads the output need not wait for this
    from rich.text import Text

    Console(soft_wrap=True).print(Text.assemble(*styled))


@contextmanager
def download_progress() -> Iterator[Callable[[int, int | None], None]]:
    """A bar on stderr, if that is a terminal. Report the bytes so far, and in all if known."""
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TransferSpeedColumn

    columns = BarColumn(), DownloadColumn(), TransferSpeedColumn()
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _printable(text: str) -> str:
    """A folder's name may hold escape sequences, or what the terminal cannot encode."""
    escaped = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
    return escaped.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding)
