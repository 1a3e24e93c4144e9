import django
from django.conf import settings
from django.db import connection, models

settings.configure(
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
)
django.setup()


class SortedListField(models.JSONField):
    def get_prep_value(self, value):
        return sorted(value)


class Post(models.Model):
    tags = SortedListField()

    class Meta:
        app_label = "blog"


def test_a_custom_field_prepares_what_is_saved():
    with connection.schema_editor() as editor:
        editor.create_model(Post)
    Post.objects.create(tags=["web", "orm"])
    assert Post.objects.get().tags == ["orm", "web"]
