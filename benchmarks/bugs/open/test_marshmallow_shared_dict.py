from marshmallow import Schema, fields


class Job(Schema):
    options = fields.Dict()


def test_what_was_loaded_is_apart_from_the_input():
    request = {"options": {"retries": 1}}
    job = Job().load(request)
    job["options"]["retries"] = 5
    assert request == {"options": {"retries": 1}}
