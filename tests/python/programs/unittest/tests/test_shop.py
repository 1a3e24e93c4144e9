import doctest
import unittest

import shop


def load_tests(loader, tests, pattern):
    tests.addTests(doctest.DocTestSuite(shop))
    return tests


class Doubles(unittest.TestCase):
    def test_passes(self):
        self.assertRaises(ZeroDivisionError, shop.share, 1, 0)

    def test_rows(self):
        for n in (1, 7, 2, 9):
            with self.subTest(n=n):
                self.assertEqual(shop.double(n), n + n)

    def test_errs(self):
        shop.share(1, 0)

    @unittest.skip("later")
    def test_skipped(self):
        self.fail()

    @unittest.expectedFailure
    def test_expected(self):
        self.fail()

    @unittest.expectedFailure
    def test_unexpected(self):
        pass

    def test_runs_a_failing_test(self):
        self.assertFalse(Doubles("test_errs").run().wasSuccessful())


class Unready(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise OSError("no database")

    def test_never_runs(self):
        pass
