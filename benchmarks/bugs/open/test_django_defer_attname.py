import django
from django.conf import settings
from django.db import models

settings.configure(DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3"}})
django.setup()


class Author(models.Model):
    class Meta:
        app_label = "shop"


class Book(models.Model):
    title = models.TextField()
    author = models.ForeignKey(Author, models.CASCADE)

    class Meta:
        app_label = "shop"


def test_a_deferred_column_is_not_selected():
    sql = str(Book.objects.defer("author_id").query)
    assert sql == 'SELECT "shop_book"."id", "shop_book"."title" FROM "shop_book"'
