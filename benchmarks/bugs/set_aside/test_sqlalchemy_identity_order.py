from sqlalchemy import Column, Identity, Integer, MetaData, Table
from sqlalchemy.dialects import postgresql
from sqlalchemy.schema import CreateTable


def test_postgresql_gets_no_option_of_oracle():
    table = Table("t", MetaData(), Column("id", Integer, Identity(start=5, order=True)))
    ddl = str(CreateTable(table).compile(dialect=postgresql.dialect()))
    assert "AS IDENTITY (START WITH 5)" in ddl
