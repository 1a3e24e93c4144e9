"""The tables in the docs say "yes" to just what the other tests here show."""

from languages.story import LANGUAGES
from languages.test_attach import BY_PID, BY_PORT
from languages.test_crashes import CORES
from support import tools


def table(page, first_column):
    """Each row's first two cells, with the columns in which it says yes."""
    text = (tools.CHECKOUT / "docs" / page).read_text()
    lines = text[text.index(f"| {first_column} |") :].partition("\n\n")[0].splitlines()
    head, _, *rows = [[cell.strip(" `") for cell in line[1:-1].split("|")] for line in lines]
    return {
        tuple(row[:2]): {
            name.lower() for name, cell in zip(head, row, strict=True) if cell == "yes"
        }
        for row in rows
    }


def test_the_table_of_languages():
    assert table("languages.md", "Language") == {
        (language.title, language.adapter): language.features for language in LANGUAGES.values()
    }


def test_the_table_of_ways_to_attach():
    # Python's are shown in tests/python, and daslang's in test_daslang.py.
    shown = {"pid": [*BY_PID, "python"], "port": [*BY_PORT, "python", "daslang"], "core": CORES}
    assert table("attach.md", "Language") == {
        (LANGUAGES[name].title, LANGUAGES[name].adapter): {
            way for way in shown if name in shown[way]
        }
        for name in shown["port"]
    }
