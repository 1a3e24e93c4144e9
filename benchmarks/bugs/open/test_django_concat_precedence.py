import django
from django.conf import settings
from django.db import models
from django.db.models.functions import Collate, Concat

settings.configure(
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
)
django.setup()


class Person(models.Model):
    first = models.TextField()
    last = models.TextField()

    class Meta:
        app_label = "staff"


def test_a_concatenation_is_collated_as_a_whole():
    people = Person.objects.annotate(full=Collate(Concat("first", "last"), "nocase"))
    assert ")) COLLATE" in str(people.query)
