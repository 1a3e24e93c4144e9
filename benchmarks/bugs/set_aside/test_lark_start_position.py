from lark import Lark

GRAMMAR = """
start: product
product: atom "*" atom
?atom: NUMBER | "(" sum ")"
sum: NUMBER "+" NUMBER
NUMBER: /[0-9]+/
"""


def test_a_node_starts_at_its_opening_parenthesis():
    tree = Lark(GRAMMAR, parser="lalr", propagate_positions=True).parse("(1+2)*3")
    assert tree.children[0].meta.start_pos == 0
