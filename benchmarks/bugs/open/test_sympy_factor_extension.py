from sympy import I, expand, factor, symbols


def test_factoring_over_an_extension_loses_no_factor():
    x, y = symbols("x y")
    product = expand((x - 1) * (y - 1))
    assert factor(product, extension=[I]) == (x - 1) * (y - 1)
