import sqlglot


def test_normalizing_spares_a_quoted_name():
    [sql] = sqlglot.transpile('SELECT Id, "UserName" FROM Users', normalize=True)
    assert sql == 'SELECT id, "UserName" FROM users'
