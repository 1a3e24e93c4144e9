from sqlalchemy import CheckConstraint, MetaData, Table, create_engine, text

DDL = """CREATE TABLE item (
    price INTEGER CHECK (price > 0),
    name VARCHAR(20)
)"""


def test_a_check_constraint_is_reflected():
    with create_engine("sqlite://").begin() as connection:
        connection.execute(text(DDL))
        table = Table("item", MetaData(), autoload_with=connection)
    checks = [str(c.sqltext) for c in table.constraints if isinstance(c, CheckConstraint)]
    assert checks == ["price > 0"]
