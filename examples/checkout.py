"""A checkout with a bug: the coupon SAVE10 takes nothing off."""

RATES = {}


def load_coupons(rows):
    for code, rate in rows:
        RATES[code.lower()] = rate


def total(prices, coupon):
    subtotal = sum(prices)
    discount = subtotal * RATES.get(coupon, 0)
    return subtotal - discount
