import sqlglot


def test_a_difference_in_hours_is_not_one_in_days():
    [sql] = sqlglot.transpile("SELECT DATE_DIFF('hour', a, b)", read="presto", write="hive")
    assert sql == "SELECT (UNIX_TIMESTAMP(b) - UNIX_TIMESTAMP(a)) / 3600"
