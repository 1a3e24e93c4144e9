import sqlite3


class Rows:
    def __init__(self, cursor):
        self.cursor = cursor

    def __repr__(self):
        return f"Rows({self.cursor.fetchall()})"


def main():
    database = sqlite3.connect(":memory:")
    rows = Rows(database.execute("select 1 union select 2"))
    first = rows.cursor.fetchone()
    print(first, rows)


main()
