from dataclasses import dataclass
from io import StringIO

from rich.console import Console


@dataclass
class Ping:
    pass


def test_a_dataclass_without_fields_is_printed():
    console = Console(file=StringIO(), width=40)
    console.print({"event": Ping()})
    assert console.file.getvalue() == "{'event': Ping()}\n"
