from sqlglot.optimizer import optimize


def test_a_comparison_with_any_keeps_its_sides():
    query = optimize("SELECT t.a FROM t WHERE 5 > ANY (t.marks)")
    assert query.sql() == 'SELECT "t"."a" AS "a" FROM "t" AS "t" WHERE 5 > ANY("t"."marks")'
