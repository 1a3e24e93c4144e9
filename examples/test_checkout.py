from checkout import load_coupons, total


def test_a_coupon_takes_a_tenth_off():
    load_coupons([("SAVE10", 0.1)])
    assert total([10.0, 30.0], "SAVE10") == 36.0
