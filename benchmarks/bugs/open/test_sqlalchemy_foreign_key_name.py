from sqlalchemy import create_engine, inspect, text


def test_a_foreign_key_to_a_column_with_parentheses_keeps_its_name():
    with create_engine("sqlite://").begin() as connection:
        connection.execute(text('CREATE TABLE size ("width(mm)" INTEGER PRIMARY KEY)'))
        connection.execute(
            text(
                "CREATE TABLE part (width INTEGER, "
                'CONSTRAINT fits FOREIGN KEY (width) REFERENCES size ("width(mm)"))'
            )
        )
        [key] = inspect(connection).get_foreign_keys("part")
    assert key["name"] == "fits"
