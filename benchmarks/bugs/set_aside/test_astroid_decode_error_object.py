import astroid

SOURCE = """
try:
    raise UnicodeDecodeError("utf-8", b"x", 0, 1, "bad")
except UnicodeDecodeError as error:
    error.object[:1]  #@
"""


def test_what_could_not_be_decoded_is_bytes():
    [inferred] = astroid.extract_node(SOURCE).inferred()
    assert inferred.pytype() == "builtins.bytes"
