import unittest

from django.test import Client, TestCase

from .models import Item


class ItemTest(TestCase):
    def test_count(self):
        Item.objects.create(price=3)
        n = Item.objects.count()
        self.assertEqual(n, 2)

    def test_starts_empty(self):
        self.assertFalse(Item.objects.exists())

    @unittest.skip("later")
    def test_skipped(self):
        self.fail()

    @unittest.expectedFailure
    def test_expected(self):
        self.fail()


class ViewTest(TestCase):
    def test_expects_a_500(self):
        self.assertEqual(Client(raise_request_exception=False).get("/balance/x").status_code, 500)

    def test_view(self):
        self.client.get("/balance/b")
