from io import BytesIO

from openpyxl import Workbook, load_workbook
from openpyxl.workbook.defined_name import DefinedName


def test_a_name_of_one_sheet_survives_saving():
    book, file = Workbook(), BytesIO()
    book.active.defined_names.add(DefinedName("total", attr_text="Sheet!$A$1"))
    book.save(file)
    assert list(load_workbook(file).active.defined_names) == ["total"]
