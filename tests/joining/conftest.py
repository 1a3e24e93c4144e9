from contextlib import ExitStack, closing

import pytest

from support.dap_client import DapClient

CART = """
def total(prices):
    amount = 0
    for price in prices:
        amount += price
    return amount


def checkout(order):
    owed = total(order["prices"])
    print("owes", owed)
    return owed


checkout({"prices": [3, 4], "password": "hunter2-" + "x9Qz"})
"""


@pytest.fixture
def cart(sandbox):
    return sandbox.write("cart.py", CART)


@pytest.fixture
def adapter(sandbox):
    """Starts `debug-mcp dap`."""
    with ExitStack() as stack:
        yield lambda *words, **options: stack.enter_context(
            closing(DapClient(sandbox, *words, **options))
        )
