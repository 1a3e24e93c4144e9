from io import StringIO

from rich.console import Console
from rich.syntax import Syntax


def test_a_range_past_the_end_prints_nothing():
    console = Console(file=StringIO(), width=40)
    console.print(Syntax("x = 1\n", "python", line_range=(10, 12)))
    assert console.file.getvalue().strip() == ""
