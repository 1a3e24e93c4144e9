from sympy import lambdify, symbols


def test_common_subexpressions_do_not_change_the_result():
    x, y = symbols("x y")
    function = lambdify((x, y), (x + y) ** 2 + (x + y) ** 3, modules="math", cse=True)
    assert function(1, 1) == 12
