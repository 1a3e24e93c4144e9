import copy

import django
from django.conf import settings
from django.db import models

settings.configure(
    INSTALLED_APPS=[__name__],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
)
django.setup()


class Customer(models.Model):
    name = models.TextField()


class Order(models.Model):
    customer = models.ForeignKey(Customer, models.CASCADE, related_name="+")


def test_changing_a_copy_leaves_the_original():
    order = Order(customer=Customer(id=1, name="Ann"))
    duplicate = copy.copy(order)
    duplicate.customer = Customer(id=2, name="Bob")
    assert order.customer.name == "Ann"
