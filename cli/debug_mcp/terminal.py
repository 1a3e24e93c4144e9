"""Lines for a person: coloured in a terminal, and plain anywhere else."""

import sys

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


def _printable(text: str) -> str:
    """A folder's name may hold escape sequences, or what the terminal cannot encode."""
    escaped = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
    return escaped.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding)
