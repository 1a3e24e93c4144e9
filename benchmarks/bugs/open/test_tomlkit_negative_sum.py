import tomlkit


def test_a_negative_number_is_lowered():
    document = tomlkit.parse("offset = -3\n")
    document["offset"] -= 2
    assert tomlkit.dumps(document) == "offset = -5\n"
