from io import StringIO

from rich.console import Console
from rich.markdown import Markdown


def test_a_cell_that_is_partly_bold_is_whole():
    console = Console(file=StringIO(), width=40)
    console.print(Markdown("| state |\n| --- |\n| not **yet** done |\n"))
    assert "not yet done" in console.file.getvalue()
