from marshmallow import Schema, fields


def test_a_field_may_be_called_load():
    class Server(Schema):
        name = fields.String()
        load = fields.Float()

    assert Server().load({"name": "db", "load": "0.5"}) == {"name": "db", "load": 0.5}
