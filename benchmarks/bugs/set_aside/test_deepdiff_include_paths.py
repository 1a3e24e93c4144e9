from deepdiff import DeepDiff


def test_only_a_nested_path_is_compared():
    before = {"db": {"port": 1, "host": "a"}, "debug": True}
    after = {"db": {"port": 2, "host": "b"}, "debug": False}
    changes = DeepDiff(before, after, include_paths="root['db']['port']")
    assert changes == {"values_changed": {"root['db']['port']": {"old_value": 1, "new_value": 2}}}
