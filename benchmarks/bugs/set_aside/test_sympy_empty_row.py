from sympy import Matrix


def test_a_matrix_of_one_empty_row():
    assert Matrix([[]]).shape == (1, 0)
