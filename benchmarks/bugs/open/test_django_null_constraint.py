import django
from django.conf import settings
from django.db import models

settings.configure(
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
)
django.setup()


class Product(models.Model):
    price = models.IntegerField(null=True)

    class Meta:
        app_label = "shop"
        constraints = (models.CheckConstraint(check=models.Q(price__gt=0), name="positive"),)


def test_a_missing_price_breaks_no_constraint():
    Product(price=None).validate_constraints()
