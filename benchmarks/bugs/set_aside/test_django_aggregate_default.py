import django
from django.conf import settings
from django.db import connection, models

settings.configure(
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
)
django.setup()


class Sale(models.Model):
    amount = models.IntegerField()

    class Meta:
        app_label = "shop"


def test_a_sum_with_a_default_after_an_annotation():
    with connection.schema_editor() as editor:
        editor.create_model(Sale)
    Sale.objects.create(amount=4)
    sales = Sale.objects.annotate(double=models.F("amount") * 2)
    assert sales.aggregate(total=models.Sum("amount", default=0)) == {"total": 4}
