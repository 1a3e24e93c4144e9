import tomlkit


def test_the_first_item_of_an_array_is_removed():
    document = tomlkit.parse("ports = [80,443]\n")
    document["ports"].remove(80)
    assert tomlkit.dumps(document) == "ports = [443]\n"
