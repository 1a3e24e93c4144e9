import sqlparse


def test_spaces_inside_parentheses_are_stripped():
    formatted = sqlparse.format(
        "select * from ( select a from t where a = 1 )", strip_whitespace=True
    )
    assert formatted == "select * from (select a from t where a = 1)"
