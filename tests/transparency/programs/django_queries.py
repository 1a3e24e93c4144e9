import django
from django.conf import settings
from django.db import connection

database = {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}
apps = ["django.contrib.contenttypes"]
settings.configure(DEBUG=True, INSTALLED_APPS=apps, DATABASES={"default": database})
django.setup()


def main(kind):
    with connection.schema_editor() as editor:
        editor.create_model(kind)
    kind.objects.create(app_label="shop", model="order")
    rows = kind.objects.all()
    partial = kind.objects.only("id").first()
    kind.objects.create(app_label="shop", model="item")
    print(len(rows), partial.get_deferred_fields() == {"app_label", "model"})
    print(len(connection.queries))


main(django.apps.apps.get_model("contenttypes", "ContentType"))
