import astroid

SOURCE = """
class Base:
    limit: int

class Child(Base):
    limit = 3

Child.limit  #@
"""


def test_an_attribute_that_a_base_only_annotates_is_inferred():
    assert [node.value for node in astroid.extract_node(SOURCE).inferred()] == [3]
