from jsonschema import Draft202012Validator


def test_an_empty_pointer_is_invalid():
    validator = Draft202012Validator(
        {"properties": {"target": {"format": "relative-json-pointer"}}},
        format_checker=Draft202012Validator.FORMAT_CHECKER,
    )
    assert not validator.is_valid({"target": ""})
