import peewee

database = peewee.SqliteDatabase(":memory:")


class Note(database.Model):
    text = peewee.TextField()


def main():
    Note.create_table()
    notes = Note.select()
    Note.create(text="a")
    Note.create(text="b")
    print([note.text for note in notes])


main()
