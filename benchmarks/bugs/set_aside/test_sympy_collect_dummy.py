from sympy import Function, collect, symbols


def test_collected_terms_hold_only_the_given_symbols():
    x, y = symbols("x y")
    f = Function("f")
    terms = collect(x * y * f(x * y) + x * y, x * y, evaluate=False)
    assert terms == {x * y: f(x * y) + 1}
