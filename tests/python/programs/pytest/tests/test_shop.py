import subprocess
import sys
import threading
import unittest
from pathlib import Path

import pytest
from shop import double, share

attempts = []


@pytest.fixture
def broken():
    raise OSError("no database")


@pytest.fixture
def untidy():
    yield
    raise OSError("still open")


def test_reads_from_its_package():
    assert Path("prices.txt").read_text() == "3\n"


@pytest.mark.parametrize("n", [1, 7, 2, 9])
def test_double(n):
    assert double(n) == n + n


def test_raises():
    with pytest.raises(ZeroDivisionError):
        share(1, 0)


def test_does_not_raise():
    with pytest.raises(ZeroDivisionError):
        share(1, 1)


@pytest.mark.skip
def test_skipped():
    assert double(9) == 0


@pytest.mark.xfail
def test_expected():
    assert double(9) == 0


@pytest.mark.xfail(strict=True, reason="not yet")
def test_unexpected():
    pass


def test_setup(broken):
    pass


def test_teardown(untidy):
    pass


def test_no_fixture(missing):
    pass


def test_exits():
    sys.exit(3)


def test_reads_input():
    with pytest.raises(OSError):
        input()


def test_captures(capfd):
    print("hi")
    assert capfd.readouterr().out == "hi\n"


@pytest.mark.flaky(reruns=1)
def test_passes_at_last():
    attempts.append(1)
    assert len(attempts) == 2


def test_expects_a_crash():
    assert subprocess.run([sys.executable, __file__], env={"PYTHONPATH": "src"}).returncode == 1


@pytest.mark.filterwarnings("ignore")
def test_loses_a_thread():
    (thread := threading.Thread(target=share, args=(1, 0))).start()
    thread.join()


def test_runs_a_failing_test():
    assert not Old("test_fails").run().wasSuccessful()


class Old(unittest.TestCase):
    def test_fails(self):
        self.assertEqual(double(6), 12)


if __name__ == "__main__":
    share(1, 0)
