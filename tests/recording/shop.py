"""A cart whose coupon is stored in lower case, and looked up as it was typed."""

import textwrap

SHOP = {
    "rates.py": """
        RATES = {}

        def load(rows):
            for code, rate in rows:
                RATES[code.lower()] = rate

        def lookup(code):
            return RATES.get(code, 0)
    """,
    "cart.py": """
        import rates

        def total(prices, coupon):
            subtotal = sum(prices)
            unrelated = len(prices)
            discount = 0
            if coupon:
                rate = rates.lookup(coupon)
                discount = subtotal * rate
            return subtotal - discount
    """,
    "test_cart.py": """
        import cart, rates

        def test_none():
            assert cart.total([10.0, 30.0], None) == 40.0

        def test_total():
            rates.load([("SAVE10", 0.1)])
            assert cart.total([10.0, 30.0], "SAVE10") == 36.0
    """,
    "main.py": """
        import cart, rates
        rates.load([("SAVE10", 0.1), ("half", 0.5)])
        first = cart.total([10.0, 30.0], "half")
        second = cart.total([8.0], "SAVE10")
        print(first, second)
    """,
}


def write_shop(sandbox):
    for name, source in SHOP.items():
        sandbox.write(name, source)


def line_of(text):
    """The `file:line` that has this text."""
    [place] = [
        f"{name}:{number}"
        for name, source in SHOP.items()
        for number, line in enumerate(textwrap.dedent(source).splitlines())
        if text in line
    ]
    return place
