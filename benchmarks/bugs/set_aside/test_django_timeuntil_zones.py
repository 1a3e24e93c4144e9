from datetime import UTC, datetime, timedelta, timezone

import django
from django.conf import settings
from django.template import Context, Engine

settings.configure(USE_TZ=False)
django.setup()


def test_the_age_of_a_post_from_another_time_zone():
    posted = datetime(2023, 4, 14, 1, 30, tzinfo=timezone(timedelta(hours=9)))
    now = (posted + timedelta(hours=2)).astimezone(UTC)
    template = Engine().from_string("{{ posted|timesince:now }}")
    assert template.render(Context({"posted": posted, "now": now})) == "2\xa0hours"
