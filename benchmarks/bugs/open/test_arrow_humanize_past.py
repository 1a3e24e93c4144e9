import arrow


def test_a_past_time_in_hours_and_minutes():
    now = arrow.get("2021-11-01T12:00:00")
    text = now.shift(hours=-2).humanize(now, granularity=["hour", "minute"])
    assert text == "2 hours and 0 minutes ago"
