import isort


def test_a_list_on_the_first_line_is_sorted():
    result = isort.code("# isort: list\nNAMES = ['b', 'a']\n")
    assert result == "# isort: list\nNAMES = ['a', 'b']\n"
