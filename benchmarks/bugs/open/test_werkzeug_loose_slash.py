from werkzeug.routing import Map, Rule


def test_a_loose_rule_matches_without_its_slash():
    urls = Map([Rule("/users/", endpoint="users", strict_slashes=False)]).bind("localhost")
    assert urls.test("/users")
