import humanize


def test_a_quantity_with_one_significant_digit():
    assert humanize.metric(200_000, "W", precision=1) == "200 kW"
